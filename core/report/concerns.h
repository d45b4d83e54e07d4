/* What a reader should look at first, for the terminal and the page alike. */
#pragma once

#include "report/mark.h"
#include "report/outliers.h"

/* One thing that is wrong, on the satellites where it is so in the same words. */
typedef struct {
    Mark mark;
    char *subject, *text;
    GPtrArray *who;            /* their ids */
    Words anchor;              /* in the page */
    const AlarmHistory *alarm; /* or this tells where */
} Concern;

typedef struct {
    GArray *concerns; /* the gravest first, and those of one subject together */
    int64_t left_out; /* only hints are: odd ones out, and unproven steps */
} Concerns;

Concerns concerns_gather(RunSummary *summary, const GArray *outliers);
/* "A, B, C and 2 more". The caller frees it. */
char *concern_who(const Concern *concern, guint most);
void concerns_clear(Concerns *concerns);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Concerns, concerns_clear)

/* "Passed", "Failed"... */
const char *concerns_headline(const RunSummary *summary);
/* "12 pass, 1 fail; 2 alarms". The caller frees it. */
char *concerns_counts(const Outcome *outcome);
