/* The odd one out: a satellite that passed a step, but not the way that its like did. */
#pragma once

#include "report/run_summary.h"

enum { OUTLIERS_LEAST_SATELLITES = 3 };

typedef struct {
    int satellite;
    int64_t key;   /* run_summary_key of the attempt, or 0 for a recorded value */
    int64_t value; /* the sequence number of the finding or the recorded value, or 0 for a response time */
    char *step, *text;
} Outlier;

/* Why a value was not compared. */
typedef enum {
    UNCOMPARED_KIND,
    UNCOMPARED_TEXT,
    UNCOMPARED_RISING,
    UNCOMPARED_FEW,
    UNCOMPARED_SCATTERED,
    UNCOMPARED_COUNT
} Uncompared;

/* It borrows nothing from the summary. */
typedef struct {
    GArray *found;                            /* Outlier, in the order of the steps */
    int64_t compared;                         /* how many values and response times were */
    GHashTable *uncompared[UNCOMPARED_COUNT]; /* sets of names */
    bool sought;                              /* the run has enough satellites */
} Outliers;

Outliers outliers_find(const RunSummary *summary);
/* Drops those of other satellites. */
void outliers_keep_own(Outliers *outliers, int satellite);
void outliers_clear(Outliers *outliers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outliers, outliers_clear)

/* The anchor of its value in the page. */
Words outlier_anchor(const Outlier *outlier);
