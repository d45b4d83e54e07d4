/* The criteria that a run's record proposes. */
#pragma once

#include "learn/proposals.h"
#include "record/reader.h"

/* Those of every command, concluded. */
Proposals *proposals_read(Record *record, GError **error);
/* The ids of the command's satellites, with `between` between them. The caller frees it. */
char *proposals_satellites(const ProposedCommand *command, const RunFacts *facts, const char *between);
