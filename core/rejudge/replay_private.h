/* A replay's state, for the files that make it up: replay.c, which follows the schedule and the time, and
 * replay_attempts.c, replay_branches.c, replay_changes.c, replay_guards.c and replay_variables.c below it. */
#pragma once

#include "procedure/confirmed_criteria.h"
#include "procedure/satellite_steps.h"
#include "procedure/step_events.h"
#include "procedure/tracker.h"
#include "rejudge/replay.h"

struct Replay {
    ReplaySetup setup;
    const Program *program;
    SatelliteSteps *steps;
    ConfirmedCriteria *confirmed;
    Tracker *tracker;
    Variables *variables;
    guint next_entry;
    Nanos now;
    Nanos news_due; /* just after the newest packet, until that has been acted on */
    bool silent;    /* the recording has ended */

    GQueue attempts;         /* those that have not been emitted yet, in the recorded order */
    Judgement *last_command; /* once it has been emitted, as the operator may have had it judged again */
    BoundStep *last_room;    /* which holds its criteria, or NULL */
    bool last_was_other;     /* these inputs would not have sent it */
    GString *reason;
    bool finished; /* only the limits are watched now */
};

/* Visits one event of the record, unless `sequence` is 0. */
static inline void replay_pick(Replay *replay, int64_t sequence, EventVisitor visit, void *context)
{
    if (sequence && !*replay->setup.error)
        record_pick(replay->setup.record, &sequence, 1, visit, context, replay->setup.error);
}

/* Emits a result, and the alarm that follows from it. */
static inline void replay_emit_result(Replay *replay, const Event *event)
{
    int64_t row = event->result.step.row;
    sink_emit(replay->setup.events, event);
    if (row > 0 && row <= replay->program->count && verdict_is_failure(event->result.verdict))
        step_raise_alarm(replay->setup.events, event, replay->program->rows[row].on_fail);
}
