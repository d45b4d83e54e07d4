/* What a run saw besides its steps: trends, alarms, links and people, in memory that does not grow with its length. */
#pragma once

#include "judge/event.h"

enum { TREND_SLOTS = 256, WATCHED_MOST_LOGGED = 1000 };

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
} WatchKey;

typedef struct {
    WatchKey key;
    const char *unit;
    GArray *slots;
    Nanos slot_width;
    double low, high, last;
} TrendLine;

typedef struct {
    WatchKey key;
    int64_t alarms, warnings;
    Nanos first_at;
    const char *text;          /* of the first alarm, or else the first warning */
    GHashTable *level_by_link; /* where it stands: 1 for a warning, 2 for an alarm */
} AlarmHistory;

typedef struct {
    const char *name;
    int64_t total, latest;
} LinkCount;

typedef struct {
    WatchKey key;
    bool up;
    int64_t losses;
    Nanos down_since, downtime;
    GArray *counts;
} LinkHistory;

typedef struct {
    GPtrArray *all; /* by name, then satellite, once the pass has ended */
    GHashTable *by_key;
} WatchList;

typedef struct {
    WatchList trends, alarms, links;
    GPtrArray *actions; /* Event: questions, answers and orders */
    GPtrArray *log;     /* Event: the first alarms, link losses, notes and stops */
    int64_t logged;     /* how many of those there were */
    GStringChunk *texts;
} Watched;

Watched *watched_new(void);
void watched_free(Watched *watched);
/* Takes every event. `start` is the run's. */
void watched_take(Watched *watched, const Event *event, Nanos start);
void watched_end(Watched *watched, Nanos end);
/* How many entries, from `first` on, share its name. */
size_t watched_run(const WatchList *list, size_t first);
