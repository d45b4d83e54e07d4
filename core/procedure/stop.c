#include "procedure/stop.h"

#include "procedure/emit.h"
#include "procedure/guards.h"
#include "procedure/turns.h"

/* The row at hand goes on, but more urgent safing may stand below it. */
static void hurry_cleanup(Runner *runner)
{
    if (!runner->judgement || !runner->position.stopped)
        return;
    judgement_hurry(runner->judgement, runner->now);
    if (runner->give_up != NANOS_NEVER)
        runner->give_up = MIN(runner->give_up, judgement_give_up_at(runner->judgement, runner->now));
}

void stop_announce(Runner *runner, Reason why, bool all)
{
    guards_end(runner, 0);
    emit_with_position(runner, &(Event){EVENT_STOPPED, .stopped = {why, all}});
    if (runner_in_cleanup(runner)) {
        hurry_cleanup(runner);
        return;
    }
    g_clear_pointer(&runner->stopped_for, reason_free);
    runner->stopped_for = reason_append(NULL, why);
}

void stop_satellite(Runner *runner, Reason why)
{
    if (runner->position.stopped)
        return;
    runner->position.stopped = true;
    stop_announce(runner, why, false);
}

void stop_satellite_for(Runner *runner, Cause cause)
{
    g_autoptr(GString) why = reason_add(NULL, cause);
    stop_satellite(runner, reason_in(why));
}

void stop_after_failure(Runner *runner, Event *event, OnFail policy)
{
    const Result *result = &event->result;
    int most = runner->setup.policy->most_failures_in_a_row;
    bool too_many = most && runner->position.failures >= most && policy > ON_FAIL_PAUSE;
    bool stops = (policy <= ON_FAIL_PAUSE || too_many) && !runner->position.stopped &&
                 !position_in_last_cleanup(&runner->position, runner->program);
    /* One event carries both the failure and the stop, so that no resumed run can have the one without the other. */
    runner->position.stopped |= stops;
    runner->position.stops_all |= policy == ON_FAIL_ABORT_ALL;
    emit_with_position(runner, event);
    step_raise_alarm(runner->setup.events, event, policy);
    if (!stops && policy != ON_FAIL_ABORT_ALL)
        return;

    Cause cause = result->step.action == ACTION_GUARD ? CAUSE_GUARD_ENDED_WITH : CAUSE_STEP_ENDED;
    g_autoptr(GString) why = too_many ? reason_add(NULL, CAUSE_FAILURES_IN_A_ROW, words_integer(most).text)
                                      : reason_add(NULL, cause, result->step.label, VERDICT_NAMES[result->verdict]);
    stop_announce(runner, reason_in(why), policy == ON_FAIL_ABORT_ALL);
}

bool stop_finish(Runner *runner, const char *owed)
{
    guards_end(runner, 0);
    turns_release_lock(runner);
    tracker_finish(runner->tracker, runner->now);
    Ending ending = owed ? ENDING_UNSAFE : runner->position.stopped ? ENDING_STOPPED : ENDING_COMPLETE;
    emit_with_position(runner, &(Event){EVENT_FINISHED, .finished = {ending, owed}});
    runner->finished = true;
    return false;
}
