/* The criteria that a run's record proposes. */
#pragma once

#include "learn/lessons.h"
#include "record/reader.h"

/* Every lesson, concluded. */
Lessons *proposals_read(Record *record, GError **error);
/* Writes proposals.csv if anything is proposed. `lessons` may be NULL. */
bool proposals_write(const Lessons *lessons, const RunFacts *facts, const char *folder, GError **error);
/* The ids of the lesson's satellites, with `between` between them. The caller frees it. */
char *proposals_satellites(const Lesson *lesson, const RunFacts *facts, const char *between);
