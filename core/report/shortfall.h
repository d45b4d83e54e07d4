/* What a run left undone, in words. Each gives NULL if there is nothing to say; the caller frees the rest. */
#pragma once

#include "report/run_summary.h"

/* Why the run counts as cut short. */
char *shortfall_words(const RunSummary *summary);
/* Which satellites lack which cleanup commands, a line for each. */
char *shortfall_unsafe_words(const RunSummary *summary);
