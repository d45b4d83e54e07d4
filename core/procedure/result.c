#include "procedure/result.h"

#include "procedure/emit.h"
#include "procedure/learning.h"
#include "procedure/operator_command.h"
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

/* Whatever its verdict, the operator then decides on the failed row. */
static bool conclude_operators(Runner *runner, Event *event)
{
    learning_drop(runner);
    operator_command_leave(&runner->position);
    runner->extra_outcome =
        reason_add(NULL, CAUSE_COMMAND_ENDED, event->result.step.command, VERDICT_NAMES[event->result.verdict]);
    emit_with_position(runner, event);
    equipment_client_release(runner->client);
    return runner_hand_back(runner);
}

bool result_conclude(Runner *runner, Event *event)
{
    if (runner->extra)
        return conclude_operators(runner, event);
    Position *position = &runner->position;
    OnFail policy = runner_instruction(runner)->on_fail;
    bool failed = verdict_is_failure(event->result.verdict);
    bool asks = failed && policy == ON_FAIL_PAUSE && runner->setup.policy->attended && !position->stopped &&
                !runner_in_cleanup(runner);
    event->result.replaces = runner->replaces;
    runner->replaces = 0;
    runner->delivery = event->result.delivery;
    learning_drop(runner);
    if (asks)
        position->phase = PHASE_FAILED;
    else
        runner_mark_done(runner);
    if (failed || verdict_is_clean(event->result.verdict))
        position->failures = failed ? position->failures + 1 : 0;
    if (failed && !asks)
        stop_after_failure(runner, event, policy);
    else
        emit_with_position(runner, event);
    equipment_client_release(runner->client);
    return runner_hand_back(runner);
}

static Event without_judgement(Runner *runner, Verdict verdict, Delivery delivery, GString *reason)
{
    reason_free(runner->reason);
    runner->reason = reason;
    g_clear_pointer(&runner->judgement, judgement_free);
    Event event = result_begin(runner);
    event.result.verdict = verdict;
    event.result.delivery = delivery;
    event.result.reason = reason_in(reason);
    return event;
}

bool result_conclude_as(Runner *runner, Verdict verdict, Delivery delivery, GString *reason)
{
    Event event = without_judgement(runner, verdict, delivery, reason);
    return result_conclude(runner, &event);
}

void result_put_off(Runner *runner, GString *reason)
{
    if (runner->position.phase == PHASE_OPEN) {
        Event event = without_judgement(runner, VERDICT_ERROR, DELIVERY_NOT_SENT, reason);
        runner->position.phase = PHASE_AT;
        emit_with_position(runner, &event);
    } else {
        reason_free(reason);
    }
    equipment_client_release(runner->client);
    g_clear_pointer(&runner->judgement, judgement_free);
    learning_drop(runner);
}
