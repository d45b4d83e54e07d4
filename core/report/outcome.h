/* How a run came out. */
#pragma once

#include "event/event.h"

typedef struct {
    int64_t verdicts[VERDICT_COUNT]; /* the rows of results.csv */
    int64_t alarms, warnings;
    bool cut_short; /* stopped, killed or still running */
    bool simulated;
    /* For a terminal: the outcome, the first things that need attention, and where the page is. Ends with a newline. */
    char *summary;
    const char *headline; /* "Passed"; in English, since each console translates it for itself */
} Outcome;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* Whether the exit status is 0. */
bool outcome_is_clean(const Outcome *outcome);
