#include "procedure/asking.h"

#include "procedure/answer.h"
#include "procedure/emit.h"
#include "procedure/question.h"
#include "procedure/result.h"
#include "procedure/staging.h"
#include "procedure/stop.h"

static bool put_question(Runner *runner, GString *slip);

static int slot_of(const Runner *runner)
{
    return declarations_find(runner_instruction(runner)->file, runner_instruction(runner)->arguments);
}

static bool take(Runner *runner, Datum answer)
{
    staging_add(runner, slot_of(runner), answer);
    runner->computing.is_answered = true;
    if (!runner_instruction(runner)->criterion_count)
        runner_mark_done(runner);
    staging_commit(runner, runner->position.row);
    return runner_hand_back(runner);
}

/* After a stop there may be nobody to answer, and the safing below must not wait. */
static bool pass_over(Runner *runner)
{
    const char *text = emit_prose(runner, runner->position.row);
    if (runner_instruction(runner)->criterion_count)
        return result_conclude_as(runner, VERDICT_NOT_RUN, DELIVERY_NOT_SENT, reason_add(NULL, CAUSE_NOT_ASKED, text));
    emit_note(runner, CAUSE_NOT_ASKED, text);
    runner_mark_done(runner);
    return runner_hand_back(runner);
}

static bool await_value(Runner *runner)
{
    if (runner->question && !runner->position.stopped)
        return emit_waiting(runner, ACTIVITY_ASKING, NANOS_NEVER);
    question_withdraw(runner);
    if (runner->answer == CHOICE_ABORT)
        stop_satellite_for(runner, CAUSE_OPERATOR_ABORTED);
    if (runner->answer != CHOICE_VALUE)
        return pass_over(runner);
    Datum answer;
    bool sound =
        answer_read(runner->program, runner_instruction(runner), runner->typed, runner->computing.scratch, &answer);
    if (!*answer.text)
        return put_question(runner, reason_add(NULL, CAUSE_NO_ANSWER));
    return sound ? take(runner, answer) : put_question(runner, reason_add(NULL, CAUSE_NOT_A_NUMBER, runner->typed));
}

static Datum read_without_answer(void *context, const Reference *reference)
{
    const Runner *runner = context;
    VariableView view = runner_variables(runner);
    bool is_answer = reference->kind == REFERENCE_VARIABLE && reference->index == slot_of(runner);
    return is_answer ? (Datum){.value = value_integer(1)} : variables_read(&view, reference);
}

static void add_wanted(GString *text, Runner *runner)
{
    const Step *step = runner_instruction(runner)->template_count ? NULL : runner_step(runner);
    g_autoptr(BoundStep) room = bound_step_new();
    Binding binding = {runner->setup.satellite, read_without_answer, runner, true};
    if (step && step->values)
        step = step_bind(room, step, &binding, NULL);
    for (size_t i = 0; step && i < step->judgement.criteria.count; i++) {
        const Criterion *criterion = step->judgement.criteria.items[i];
        if (g_str_equal(criterion->name + 1, runner_instruction(runner)->arguments))
            reason_append(reason_add(text, CAUSE_ASK_WANTED), criterion->wanted);
    }
}

static bool put_question(Runner *runner, GString *slip)
{
    const Instruction *ask = runner_instruction(runner);
    g_autoptr(GString) text = reason_add(slip, CAUSE_STATED, emit_prose(runner, runner->position.row));
    if (*ask->unit)
        reason_add(text, CAUSE_ASK_IN_UNIT, ask->unit);
    add_wanted(text, runner);
    question_ask(runner, QUESTION_VALUE, OFFER(VALUE) | OFFER(ABORT), text);
    return runner_turn_to(runner, await_value);
}

bool asking_begin(Runner *runner)
{
    Datum given = settings_given(plan_settings(runner->setup.plan), runner_instruction(runner)->arguments);
    if (given.value.kind != VALUE_NONE) {
        g_autofree char *value = datum_to_text(given);
        emit_note(runner, CAUSE_ANSWERED_IN_ADVANCE, emit_prose(runner, runner->position.row), value);
        return take(runner, given);
    }
    if (runner->position.stopped)
        return pass_over(runner);
    if (!runner->setup.policy->attended)
        return result_conclude_as(runner, VERDICT_ERROR, DELIVERY_NOT_SENT, reason_add(NULL, CAUSE_NOBODY_TO_ANSWER));
    return put_question(runner, NULL);
}
