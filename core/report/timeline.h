/* What a run saw besides its steps: trends, alarms, links and people, in memory that does not grow with its length. */
#pragma once

#include "report/run_log.h"
#include "report/trend_line.h"

typedef struct {
    TimelineKey key;
    AlarmSource source;
    int64_t alarms, warnings;
    Nanos first_at, cleared_at; /* when `text` was raised, and when it last cleared */
    Nanos since;                /* when it first rose at any level */
    bool above, below;          /* the limits that it broke */
    int64_t result;             /* with SOURCE_STEP: the sequence number of the result that raised it */
    const char *text;           /* of the first alarm, or else the first warning */
    GHashTable *level_by_link;  /* the AlarmLevel at which it stands */
} AlarmHistory;

typedef struct {
    int64_t total, latest;
} LinkCount;

typedef struct {
    TimelineKey key;
    bool up;
    int64_t losses;
    int64_t commands, attempt; /* by their intents, which outlast a kill; and the last one's number */
    Nanos down_since, downtime;
    LinkCount counts[COUNTER_COUNT];
} LinkHistory;

typedef struct {
    TimelineList trends, alarms, links;
    GPtrArray *actions; /* Event: questions, answers and orders */
    RunLog log;
    GHashTable *last_results;     /* each satellite's, as a sequence number */
    GPtrArray *variables;         /* copies of the first of their events */
    GHashTable *variables_by_row; /* how many of those each row has */
    int64_t variables_left_out;
} Timeline;

Timeline *timeline_new(void);
void timeline_free(Timeline *timeline);
/* Takes every event. `start` is the run's. */
void timeline_take(Timeline *timeline, int64_t sequence, const Event *event, Nanos start);
void timeline_end(Timeline *timeline, Nanos end, bool live);
/* Its first words, and how far the value went after them. The caller frees it. */
char *timeline_alarm_words(const Timeline *timeline, const AlarmHistory *alarm, Nanos start);
