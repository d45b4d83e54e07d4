#include "procedure/approval.h"

#include "procedure/attempt.h"
#include "procedure/computing.h"
#include "procedure/emit.h"
#include "procedure/learning.h"
#include "procedure/question.h"
#include "procedure/result.h"
#include "procedure/stop.h"

static bool lists(const char *const *commands, const char *command)
{
    return commands && g_strv_contains(commands, command);
}

static bool is_allowed(const Runner *runner, const char *command)
{
    const RunnerPolicy *policy = runner->setup.policy;
    return lists(policy->allowed, command) || (runner_in_cleanup(runner) && lists(policy->allowed_in_cleanup, command));
}

/* One that needs two people comes first. */
static const Command *unapproved_hazard(const Runner *runner)
{
    const Step *step = runner_step(runner);
    const char *const *by_two = runner_in_cleanup(runner) ? runner->setup.policy->allowed_by_two : NULL;
    const Command *found = NULL;
    for (size_t i = 0; i < step->hazard_count; i++) {
        const Command *hazard = step->hazards[i];
        if (hazard->needs_two && !lists(by_two, hazard->name))
            return hazard;
        if (!found && !hazard->needs_two && !is_allowed(runner, hazard->name))
            found = hazard;
    }
    return found;
}

static void put_question(Runner *runner, QuestionKind kind)
{
    const Step *step = runner_step(runner);
    const Command *hazard = unapproved_hazard(runner), *described = hazard ? hazard : step->definition;
    g_autofree char *command = g_strjoin(" ", step->command, step->arguments, NULL);
    g_autoptr(GString) text = reason_add(NULL, CAUSE_ASK_SEND, command);
    if (hazard && g_str_equal(hazard->name, step->command))
        reason_add(text, CAUSE_IS_HAZARDOUS);
    else if (hazard)
        reason_add(text, CAUSE_SPELLS_HAZARD, hazard->name);
    if (step->unconfigured)
        reason_add(text, CAUSE_HAS_NO_CRITERIA);
    if (kind == QUESTION_FIRST_PERSON)
        reason_add(text, CAUSE_NEEDS_TWO);
    else if (kind == QUESTION_SECOND_PERSON)
        reason_add(text, CAUSE_NEEDS_SECOND, runner->answered_by);
    if (described && *described->description)
        reason_add(text, CAUSE_COMMAND_DESCRIBED, described->name, described->description);
    const char *prose = runner->extra ? NULL : emit_prose(runner, runner->position.row);
    if (prose && *prose)
        reason_add(text, CAUSE_STEP_DESCRIBED, prose);
    question_ask(runner, kind, OFFER(YES) | OFFER(NO) | OFFER(ABORT), text);
}

static bool await_approval(Runner *runner)
{
    if (runner->question)
        return emit_waiting(runner, ACTIVITY_ASKING, NANOS_NEVER);
    if (runner->answer == CHOICE_NO)
        return result_conclude_as(runner, VERDICT_SKIPPED, DELIVERY_NOT_SENT, reason_add(NULL, CAUSE_OPERATOR_SAID_NO));
    if (runner->answer == CHOICE_ABORT)
        stop_satellite_for(runner, CAUSE_OPERATOR_ABORTED);
    return runner_turn_to(runner, attempt_begin);
}

static bool await_first_person(Runner *runner)
{
    if (runner->question)
        return emit_waiting(runner, ACTIVITY_ASKING, NANOS_NEVER);
    if (runner->answer == CHOICE_YES)
        put_question(runner, QUESTION_SECOND_PERSON);
    return runner_turn_to(runner, await_approval);
}

static bool ask_approval(Runner *runner)
{
    learning_apply(runner);
    const Step *step = runner_step(runner);
    const Command *hazard = unapproved_hazard(runner);
    bool unconfigured = step->unconfigured && !runner->setup.policy->learn && !is_allowed(runner, step->command);
    /* Cleanup's approvals were settled before the run started, for all that its values were known to come to. */
    if (hazard && runner_in_cleanup(runner) && runner->computing.step && !g_str_equal(hazard->name, step->command)) {
        GError *error = NULL;
        fail(&error, "its bytes are those of the hazardous command %s, which nobody has allowed", hazard->name);
        return computing_fail(runner, error);
    }
    if ((!hazard && !unconfigured) || runner_in_cleanup(runner))
        return attempt_begin(runner);
    if (!runner->setup.policy->attended)
        return result_conclude_as(runner, VERDICT_ERROR, DELIVERY_NOT_SENT, reason_add(NULL, CAUSE_NOBODY_TO_APPROVE));

    runner->computing.was_shown = true;
    bool needs_two = hazard && hazard->needs_two;
    put_question(runner, needs_two ? QUESTION_FIRST_PERSON : hazard ? QUESTION_HAZARDOUS : QUESTION_UNCONFIGURED);
    return runner_turn_to(runner, needs_two ? await_first_person : await_approval);
}

bool approval_begin_resend(Runner *runner)
{
    const Command *hazard = unapproved_hazard(runner);
    return hazard && hazard->needs_two ? ask_approval(runner) : attempt_begin(runner);
}

static bool await_review(Runner *runner)
{
    if (runner->question && !runner->position.stopped)
        return emit_waiting(runner, ACTIVITY_ASKING, NANOS_NEVER);
    question_withdraw(runner);
    if (runner->answer == CHOICE_SKIP)
        return result_conclude_as(runner, VERDICT_SKIPPED, DELIVERY_UNKNOWN,
                                  reason_add(NULL, CAUSE_SKIPPED_UNRECORDED));
    if (runner->answer == CHOICE_ABORT)
        stop_satellite_for(runner, CAUSE_OPERATOR_ABORTED);
    runner->doubt_settled = true;
    return runner_turn_to(runner, ask_approval);
}

bool approval_begin_send(Runner *runner)
{
    /* A hazardous command's intent is on the disk before it leaves. Only cleanup goes out after a failure to write. */
    bool certain = runner_step(runner)->hazard_count && !runner_in_cleanup(runner);
    if (!runner->setup.policy->in_doubt || runner->doubt_settled || runner->position.stopped || certain ||
        runner->extra)
        return ask_approval(runner);
    g_autoptr(GString) text = reason_add(NULL, CAUSE_ASK_UNRECORDED, runner_step(runner)->command);
    question_ask(runner, QUESTION_UNRECORDED_COMMAND, OFFER(SKIP) | OFFER(SEND) | OFFER(ABORT), text);
    return runner_turn_to(runner, await_review);
}
