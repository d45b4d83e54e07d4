/* Records of made-up runs. */
#pragma once

#include "record/writer.h"

#define STORY_START (INT64_C(1800000000) * NANOS_PER_SECOND)

typedef struct {
    const char *folder;
    RecordWriter *writer;
    int satellites;
    int64_t attempts;
    Nanos now;
} Story;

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
} Scene;

/* Starts a run in a new scratch folder. Its satellites are SAT-0, SAT-1..., with the commands ON, OFF, PING and BURN.
 */
Story story_begin(const char *name, int satellites);
/* Fills in the time if the event has none. */
void story_add(Story *story, Event event);
/* Returns the attempt's number. */
int64_t story_step(Story *story, Scene scene);
/* Leaves the record as it is, like a run that was killed. */
void story_break_off(Story *story);
void story_resume(Story *story);
/* Lets each satellite and the run end as complete. */
void story_end(Story *story);
