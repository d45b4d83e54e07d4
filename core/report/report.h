/* A run's reports, all made from its record. */
#pragma once

#include "event/event.h"

#define REPORT_PAGE "report.html"

typedef struct {
    int64_t verdicts[VERDICT_COUNT]; /* the rows of results.csv */
    int64_t alarms, warnings;
    bool cut_short; /* stopped, killed or still running */
    /* For a terminal: the outcome, the first things that need concerns, and where the page is. Ends with a newline. */
    char *summary;
} Outcome;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* Whether the exit status is 0. */
bool outcome_is_clean(const Outcome *outcome);

/* Writes results.csv, junit.xml and report.html in `folder`, each whole or not at all. With a `satellite` id it writes
 * only that satellite's page, report-ID.html. `outcome` starts as zeros; if the record could be read it is filled in,
 * summary and all, even when a file could not be written. */
bool report_write(const char *folder, const char *satellite, Outcome *outcome, GError **error);
