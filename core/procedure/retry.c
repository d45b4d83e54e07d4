#include "procedure/retry.h"

#include "procedure/approval.h"
#include "procedure/attempt.h"
#include "procedure/emit.h"
#include "procedure/operator_command.h"
#include "procedure/question.h"
#include "procedure/result.h"
#include "procedure/staging.h"
#include "procedure/stop.h"

static bool take_command(Runner *runner)
{
    g_autofree char *faults = operator_command_begin(runner, runner->typed);
    if (faults)
        runner->extra_outcome = reason_add(NULL, CAUSE_COMMAND_REFUSED, faults);
    return runner_hand_back(runner);
}

/* A command is sent again with the values that it had, unless they hold the time or are gone. */
static bool must_begin_anew(const Runner *runner)
{
    const Step *planned = runner->computing.planned, *step = runner_step(runner);
    if (runner_instruction(runner)->action >= ACTION_SET)
        return true;
    return planned ? planned->values && planned->values->reads_clock : runner->computing.step || step->values;
}

static bool begin_anew(Runner *runner)
{
    int64_t replaces = runner->replaces;
    runner_move_to(runner, runner->position.row);
    runner->replaces = replaces;
    return runner_hand_back(runner);
}

static bool await_decision(Runner *runner)
{
    if (runner->question)
        return emit_waiting(runner, ACTIVITY_ASKING, NANOS_NEVER);
    if (runner->answer == CHOICE_ABORT) {
        stop_satellite_for(runner, CAUSE_OPERATOR_ABORTED);
        return true;
    }
    if (runner->answer == CHOICE_COMMAND)
        return take_command(runner);
    runner->replaces = runner->position.attempt;
    if (runner->answer == CHOICE_SKIP) {
        staging_commit_no_values(runner);
        return result_conclude_as(runner, VERDICT_SKIPPED, runner->delivery,
                                  reason_append(reason_add(NULL, CAUSE_OPERATOR_SKIPPED), reason_in(runner->reason)));
    }
    bool same_command = runner->answer == CHOICE_JUDGE && runner_instruction(runner)->action == ACTION_SEND;
    if (!same_command && must_begin_anew(runner))
        return begin_anew(runner);
    if (runner->answer == CHOICE_RESEND)
        return runner_turn_to(runner, approval_begin_resend);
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
    bool can_judge =
        sends ? runner->judgement && judgement_can_reopen(runner->judgement) : instruction->action != ACTION_FAIL;
    g_autoptr(GString) text =
        reason_append(reason_add(g_steal_pointer(&runner->extra_outcome), CAUSE_DID_NOT_PASS, instruction->label),
                      reason_in(runner->reason));
    question_ask(runner, QUESTION_PAUSE,
                 (can_judge ? OFFER(JUDGE) : 0) | (sends ? OFFER(RESEND) : 0) | OFFER(COMMAND) | OFFER(SKIP) |
                     OFFER(ABORT),
                 text);
    return runner_turn_to(runner, await_decision);
}
