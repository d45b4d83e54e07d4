/* Records of made-up runs. */
#pragma once

#include "record/writer.h"

#define MADE_UP_RECORD_START (INT64_C(1800000000) * NANOS_PER_SECOND)

typedef struct {
    const char *folder;
    RecordWriter *writer;
    int satellites;
    int64_t attempts;
    Nanos now;
} MadeUpRecord;

/* A step whose one criterion is POWER.volts between 20 and 30. */
typedef struct {
    int satellite;
    int row;             /* its label is "step ROW" */
    const char *command; /* NULL for a check */
    Verdict verdict;
    double volts, seconds, blind;
    bool incomparable;
    int64_t replaces;
    const char *reason;
} MadeUpStep;

/* Starts a run in a new scratch folder. Its satellites are SAT-0, SAT-1..., with the commands ON, OFF, PING and BURN.
 */
MadeUpRecord made_up_record_begin(const char *name, int satellites);
/* Fills in the time if the event has none. */
void made_up_record_add(MadeUpRecord *made_up, Event event);
/* Returns the attempt's number. */
int64_t made_up_record_step(MadeUpRecord *made_up, MadeUpStep step);
/* Leaves the record as it is, like a run that was killed. */
void made_up_record_break_off(MadeUpRecord *made_up);
void made_up_record_resume(MadeUpRecord *made_up);
/* Lets each satellite and the run end as complete. */
void made_up_record_end(MadeUpRecord *made_up);
