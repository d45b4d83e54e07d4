/* The odd one out: a satellite that passed a step, but not the way that its like did. */
#pragma once

#include "report/run_summary.h"

typedef struct {
    int satellite;
    int64_t key; /* run_summary_key of a typical attempt, or 0 for a recorded value */
    char *step, *text;
} Outlier;

/* An array of Outlier, in the order of the steps. It borrows nothing from the summary. */
GArray *outliers_find(const RunSummary *summary);
