/* Judges a recorded run again, into a new record. It sends nothing, and opens no socket. */
#pragma once

#include "record/writer.h"
#include "rejudge/schedule.h"

typedef struct {
    Record *record;
    const char *traffic; /* the folder of its captures */
    const Schedule *schedule;
    /* For each sitting: the plan to judge by, and the one that it had, which is NULL if it can no longer be loaded. */
    const Plan *const *plans, *const *recorded_plans;
    RecordWriter *writer; /* whose satellites are those of the plans */
} Rejudging;

/* Appends to `summary`, for a terminal, which verdicts have changed. */
bool rejudge_run(const Rejudging *rejudging, GString *summary, GError **error);
