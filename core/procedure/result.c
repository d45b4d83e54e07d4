#include "procedure/runner_private.h"

#include <math.h>

void outcome_announce_stop(Runner *runner, const char *why, bool all)
{
    guards_end(runner, NULL);
    tell_with_position(runner, &(Event){EVENT_STOPPED, .status = all ? "all" : NULL, .text = why});
    if (runner_in_cleanup(runner))
        return;
    g_free(runner->stopped_for);
    runner->stopped_for = g_strdup(why);
}

void outcome_stop(Runner *runner, const char *why)
{
    if (runner->position.stopped)
        return;
    runner->position.stopped = true;
    outcome_announce_stop(runner, why, false);
}

static bool in_last_cleanup(const Runner *runner)
{
    const Position *position = &runner->position;
    return runner->program->rows[position->depth ? position->frames[0].row : position->row].in_cleanup;
}

void outcome_fail(Runner *runner, Event *result, OnFail policy)
{
    int most = runner->setup.policy->most_failures_in_a_row;
    bool too_many = most && runner->position.failures >= most && policy > ON_FAIL_PAUSE;
    bool stops = (policy <= ON_FAIL_PAUSE || too_many) && !runner->position.stopped && !in_last_cleanup(runner);
    /* One event carries both the failure and the stop, so that no resumed run can have the one without the other. */
    runner->position.stopped |= stops;
    runner->position.stops_all |= policy == ON_FAIL_ABORT_ALL;
    tell_with_position(runner, result);
    step_raise_alarm(runner->setup.events, result, policy);

    g_autofree char *what = step_title(result);
    g_autofree char *why = too_many ? g_strdup_printf("%d steps in a row failed", most)
                                    : g_strdup_printf("%s ended with %s", what, result->status);
    if (stops || policy == ON_FAIL_ABORT_ALL)
        outcome_announce_stop(runner, why, policy == ON_FAIL_ABORT_ALL);
}

bool outcome_conclude(Runner *runner, Event *result)
{
    Position *position = &runner->position;
    Verdict verdict = verdict_named(result->status);
    OnFail policy = runner_instruction(runner)->on_fail;
    bool failed = verdict == VERDICT_FAIL || verdict == VERDICT_ERROR;
    bool asks = failed && policy == ON_FAIL_PAUSE && runner->setup.policy->attended && !position->stopped &&
                !runner_in_cleanup(runner);
    result->number = runner->replaces;
    runner->replaces = 0;
    learning_drop(runner);
    position->phase = asks ? PHASE_FAILED : PHASE_DONE;
    if (failed || verdict_is_clean(verdict))
        position->failures = failed ? position->failures + 1 : 0;
    if (failed && !asks)
        outcome_fail(runner, result, policy);
    else
        tell_with_position(runner, result);
    return runner_turn_to(runner, asks ? outcome_ask_operator : flow_end_row);
}

bool outcome_conclude_as(Runner *runner, Verdict verdict, Delivery delivery, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Event result = outcome_begin_result(runner);
    result.status = verdict_name(verdict);
    result.delivery = delivery_name(delivery);
    result.text = g_string_assign(runner->reason, reason)->str;
    g_clear_pointer(&runner->judgement, judgement_free);
    runner->delivery = delivery;
    return outcome_conclude(runner, &result);
}

Event outcome_begin_result(Runner *runner)
{
    Position *position = &runner->position;
    if (position->phase != PHASE_OPEN)
        position->attempt = ++position->serial;
    Event result = tell_about_row(runner, EVENT_RESULT, position->row);
    result.attempt = position->attempt;
    result.value = NAN;
    return result;
}

static bool await_decision(Runner *runner)
{
    if (runner->answer == NO_ANSWER)
        return tell_waiting(runner, "asking", NANOS_NEVER);
    const char *choice = runner->choices[runner->answer];
    if (g_str_equal(choice, "abort")) {
        outcome_stop(runner, "the operator aborted it");
        return true;
    }
    runner->replaces = runner->position.attempt;
    if (g_str_equal(choice, "skip"))
        return outcome_conclude_as(runner, VERDICT_SKIPPED, runner->delivery, "The operator skipped it. %s",
                                   runner->reason->str);
    bool same_command = g_str_equal(choice, "judge") && runner_instruction(runner)->action == ACTION_SEND;
    return runner_turn_to(runner, same_command ? attempt_judge_again : attempt_repeat);
}

bool outcome_ask_operator(Runner *runner)
{
    static const char *const FOR_SEND[] = {"judge", "resend", "skip", "abort", NULL};
    static const char *const FOR_OTHERS[] = {"judge", "skip", "abort", NULL};
    const Instruction *instruction = runner_instruction(runner);
    if (!runner->setup.policy->attended) {
        outcome_stop(runner, "a step failed, and nobody can be asked");
        return runner_turn_to(runner, flow_begin_row);
    }
    bool can_judge = runner->judgement && judgement_can_reopen(runner->judgement);
    g_autofree char *text = g_strdup_printf("Step %s did not pass. %s", instruction->label, runner->reason->str);
    tell_question(runner, "pause", instruction->action != ACTION_SEND ? FOR_OTHERS : FOR_SEND + !can_judge, text);
    return runner_turn_to(runner, await_decision);
}
