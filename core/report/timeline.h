/* What a run saw besides its steps: trends, alarms, links and people, in memory that does not grow with its length. */
#pragma once

#include "event/event.h"

enum { TREND_SLOTS = 256, TIMELINE_MOST_LOGGED = 1000 };

/* The extremes within one slot of time, so that thinning keeps every spike. */
typedef struct {
    int slot;
    double seconds; /* since the run's start */
    double low, high;
} TrendSlot;

/* Each of the kinds below starts with its key. */
typedef struct {
    int satellite;
    const char *name;
} TimelineKey;

typedef struct {
    TimelineKey key;
    const char *unit;
    GArray *slots;
    Nanos slot_width;
    double low, high, last;
} TrendLine;

typedef struct {
    TimelineKey key;
    AlarmSource source;
    int64_t alarms, warnings;
    Nanos first_at;
    const char *text;          /* of the first alarm, or else the first warning */
    GHashTable *level_by_link; /* the AlarmLevel at which it stands */
} AlarmHistory;

typedef struct {
    int64_t total, latest;
} LinkCount;

typedef struct {
    TimelineKey key;
    bool up;
    int64_t losses;
    Nanos down_since, downtime;
    LinkCount counts[COUNTER_COUNT];
} LinkHistory;

typedef struct {
    GPtrArray *all; /* by name, then satellite, once the pass has ended */
    GHashTable *by_key;
} TimelineList;

typedef struct {
    TimelineList trends, alarms, links;
    GPtrArray *actions; /* Event: questions, answers and orders */
    GPtrArray *log;     /* Event: the first alarms, link losses, notes and stops */
    int64_t logged;     /* how many of those there were */
    GStringChunk *texts;
    GPtrArray *variables;         /* copies of the first of their events */
    GHashTable *variables_by_row; /* how many of those each row has */
    int64_t variables_left_out;
} Timeline;

Timeline *timeline_new(void);
void timeline_free(Timeline *timeline);
/* Takes every event. `start` is the run's. */
void timeline_take(Timeline *timeline, const Event *event, Nanos start);
void timeline_end(Timeline *timeline, Nanos end);
/* How many entries, from `first` on, share its name. */
size_t timeline_same_name(const TimelineList *list, size_t first);
