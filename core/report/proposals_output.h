/* The criteria that a run's record proposes. */
#pragma once

#include "learn/proposals.h"
#include "record/reader.h"

/* Every lesson, concluded. */
Proposals *proposals_read(Record *record, GError **error);
/* Writes proposals.csv if anything is proposed. `lessons` may be NULL. */
bool proposals_write(const Proposals *proposed_commands, const RunFacts *facts, const char *folder, GError **error);
/* The ids of the lesson's satellites, with `between` between them. The caller frees it. */
char *proposals_satellites(const ProposedCommand *proposed_command, const RunFacts *facts, const char *between);
