/* All that follows one satellite's telemetry between and across its steps: the judge, the limits, the health of its
 * links and the guards in force. A run and its re-judging each drive one, so both come to the same. It is pure. */
#pragma once

#include "judge/guard.h"
#include "judge/limit_watch.h"
#include "procedure/link_health.h"
#include "procedure/position.h"
#include "procedure/variables.h"

typedef struct {
    int row;
    Guard *guard;
    bool armed;          /* its owner's: it has seen its first packet */
    const void *data;    /* its owner's */
    const Step *planned; /* before its values went in */
} ActiveGuard;

typedef struct {
    const Plan *plan;
    const Satellite *satellite;
    SatelliteSteps *steps; /* for guards and limits */
    EventSink events;
    Judge *judge;
    LimitWatch **limits; /* by link */
    LinkHealth *health;
    GArray *guards;    /* ActiveGuard, the oldest first */
    GHashTable *bound; /* a BoundStep by the row of each guard that has values; that of its old ones by -row */
} Tracker;

/* `resumed` is NULL at the start of a run. Otherwise a command may have gone out just before `now`. */
Tracker *tracker_new(const Plan *plan, const Satellite *satellite, EventSink events, Nanos now,
                     const Position *resumed);
void tracker_free(Tracker *tracker);
/* Puts what the judge has measured into the position, for the next tracker. */
void tracker_save_delays(const Tracker *tracker, Position *position);

/* Returns the packet as judge_receive does. */
CachedPacket *tracker_packet(Tracker *tracker, int link, uint32_t id, Bytes data, Nanos at);
/* After each packet, gives the held ones in turn, as judge_repeat_held does. */
CachedPacket *tracker_repeat_held(Tracker *tracker, int link);
void tracker_loss(Tracker *tracker, int link, Nanos at);
void tracker_stream(Tracker *tracker, int link, uint32_t id, StreamChange change, Nanos at);
/* When link_health_advance or tracker_take_broken_guard is due. */
Nanos tracker_deadline(const Tracker *tracker);

/* Puts the set of a `limits` row in force, and returns its name. */
const char *tracker_choose_limits(Tracker *tracker, int row, Nanos now);
/* Emits the limits' trends that are still open. */
void tracker_flush(Tracker *tracker);
/* The procedure is over, and only the limits are watched from now on. It flushes too. */
void tracker_finish(Tracker *tracker, Nanos now);

bool tracker_has_guard(const Tracker *tracker, int row);
/* It takes the values that were kept for it, and fails if it lacks one. One that is on already goes on with them. */
bool tracker_set_guard(Tracker *tracker, int row, const Variables *variables, bool was_armed, const void *data,
                       Nanos now, GError **error);
/* After a resume, for each guard as it is added, the oldest first. False if it must take a new baseline. */
bool tracker_restore_baselines(Tracker *tracker, const GuardBaselines *saved);
void tracker_save_baselines(const Tracker *tracker, GuardBaselines *saved);
/* Each of these takes one guard out, for the caller to end with guard_end, and is false if there is none. */
bool tracker_take_broken_guard(Tracker *tracker, Nanos now, ActiveGuard *taken);
/* The newest that the `unguard` in `row` ends; with row 0, any. */
bool tracker_take_guard(Tracker *tracker, int row, ActiveGuard *taken);

static inline ActiveGuard *tracker_guard(const Tracker *tracker, guint index)
{
    return &g_array_index(tracker->guards, ActiveGuard, index);
}
