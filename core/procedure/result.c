#include "procedure/result.h"

#include "procedure/emit.h"
#include "procedure/learning.h"
#include "procedure/stop.h"

Event result_begin(Runner *runner)
{
    Position *position = &runner->position;
    if (position->phase != PHASE_OPEN)
        position->attempt = ++position->serial;
    Event event = emit_blank_result(runner, position->row);
    event.result.attempt = position->attempt;
    return event;
}

bool result_conclude(Runner *runner, Event *event)
{
    Position *position = &runner->position;
    OnFail policy = runner_instruction(runner)->on_fail;
    bool failed = verdict_is_failure(event->result.verdict);
    bool asks = failed && policy == ON_FAIL_PAUSE && runner->setup.policy->attended && !position->stopped &&
                !runner_in_cleanup(runner);
    event->result.replaces = runner->replaces;
    runner->replaces = 0;
    runner->delivery = event->result.delivery;
    learning_drop(runner);
    position->phase = asks ? PHASE_FAILED : PHASE_DONE;
    if (failed || verdict_is_clean(event->result.verdict))
        position->failures = failed ? position->failures + 1 : 0;
    if (failed && !asks)
        stop_after_failure(runner, event, policy);
    else
        emit_with_position(runner, event);
    return runner_hand_back(runner);
}

bool result_conclude_as(Runner *runner, Verdict verdict, Delivery delivery, GString *reason)
{
    reason_free(runner->reason);
    runner->reason = reason;
    g_clear_pointer(&runner->judgement, judgement_free);
    Event event = result_begin(runner);
    event.result.verdict = verdict;
    event.result.delivery = delivery;
    event.result.reason = reason_in(reason);
    return result_conclude(runner, &event);
}
