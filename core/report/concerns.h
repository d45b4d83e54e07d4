/* What a reader should look at first, for the terminal and the page alike. */
#pragma once

#include "report/mark.h"
#include "report/outliers.h"

typedef struct {
    Mark mark;
    char *subject, *who, *text;
    char anchor[24]; /* in the page */
} Concern;

typedef struct {
    GArray *concerns; /* the gravest, first */
    int64_t total;
} Concerns;

Concerns concerns_gather(RunSummary *summary, const GArray *outliers);
void concerns_clear(Concerns *concerns);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Concerns, concerns_clear)

/* "Passed", "Failed"... */
const char *concerns_headline(const RunSummary *summary);
/* "12 pass, 1 fail; 2 alarms". The caller frees it. */
char *concerns_counts(const Outcome *outcome);
