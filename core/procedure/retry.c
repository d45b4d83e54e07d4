#include "procedure/retry.h"

#include "procedure/attempt.h"
#include "procedure/emit.h"
#include "procedure/question.h"
#include "procedure/result.h"
#include "procedure/stop.h"

static bool await_decision(Runner *runner)
{
    if (runner->question)
        return emit_waiting(runner, ACTIVITY_ASKING, NANOS_NEVER);
    if (runner->answer == CHOICE_ABORT) {
        stop_satellite_for(runner, CAUSE_OPERATOR_ABORTED);
        return true;
    }
    runner->replaces = runner->position.attempt;
    if (runner->answer == CHOICE_SKIP)
        return result_conclude_as(runner, VERDICT_SKIPPED, runner->delivery,
                                  reason_append(reason_add(NULL, CAUSE_OPERATOR_SKIPPED), reason_in(runner->reason)));
    bool same_command = runner->answer == CHOICE_JUDGE && runner_instruction(runner)->action == ACTION_SEND;
    return runner_turn_to(runner, same_command ? attempt_judge_again : attempt_begin);
}

bool retry_ask(Runner *runner)
{
    const Instruction *instruction = runner_instruction(runner);
    if (!runner->setup.policy->attended) {
        stop_satellite_for(runner, CAUSE_NOBODY_TO_ASK);
        return true;
    }
    bool sends = instruction->action == ACTION_SEND;
    bool can_judge = !sends || (runner->judgement && judgement_can_reopen(runner->judgement));
    g_autoptr(GString) text =
        reason_append(reason_add(NULL, CAUSE_DID_NOT_PASS, instruction->label), reason_in(runner->reason));
    question_ask(runner, QUESTION_PAUSE,
                 (can_judge ? OFFER(JUDGE) : 0) | (sends ? OFFER(RESEND) : 0) | OFFER(SKIP) | OFFER(ABORT), text);
    return runner_turn_to(runner, await_decision);
}
