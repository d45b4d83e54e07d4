#include "procedure/runner_private.h"

enum { SKIP, SEND, ABORT };
static const char *const CHOICES[] = {[SKIP] = "skip", [SEND] = DOUBT_SETTLED, [ABORT] = "abort", NULL};

static bool await_choice(Runner *runner)
{
    if (runner->answer == NO_ANSWER && !runner->position.stopped)
        return tell_waiting(runner, "asking", NANOS_NEVER);
    tell_question_withdrawn(runner);
    if (runner->answer == SKIP)
        return outcome_conclude_as(runner, VERDICT_SKIPPED, DELIVERY_UNKNOWN,
                                   "The operator skipped it, as it may have gone out unrecorded");
    if (runner->answer == ABORT)
        outcome_stop(runner, "the operator aborted it");
    runner->doubt_settled = true;
    return runner_turn_to(runner, attempt_begin);
}

bool doubt_begin_send(Runner *runner)
{
    /* A hazardous command's intent is on the disk before it leaves. Only cleanup goes out after a failure to write. */
    bool certain = runner_step(runner)->hazard_count && !runner_in_cleanup(runner);
    if (!runner->setup.policy->in_doubt || runner->doubt_settled || runner->position.stopped || certain)
        return attempt_begin(runner);
    g_autofree char *text =
        g_strdup_printf("%s may have gone out already, unrecorded. Skip it, or send it and go on from here?",
                        runner_step(runner)->command);
    tell_question(runner, "doubt", CHOICES, text);
    return runner_turn_to(runner, await_choice);
}
