/* A row with values goes through these states before its own. One that reads no telemetry needs only the last.
 *
 *     await_lag -> await_readings -> bind
 *
 * Nothing is sent, and nobody is asked about a command, before its bytes and hazards are known. */
#include "procedure/computing.h"

#include "procedure/emit.h"
#include "procedure/learning.h"
#include "procedure/result.h"
#include "procedure/staging.h"
#include "procedure/undecided.h"

/* For a reading, since safing may stand below it. */
#define LONGEST_WAIT_AFTER_STOP NANOS_PER_SECOND

static void restore_one(void *variables, const Event *event)
{
    variables_take(variables, &event->variable);
}

void computing_restore(Runner *runner)
{
    Computing *computing = &runner->computing;
    *computing = (Computing){variables_new(runner->setup.plan, runner->setup.satellite), .staged = staging_new(),
                             .scratch = scratch_new(), .words = scratch_new(), .requirement = g_string_new(NULL)};
    if (saved_variables_changes(runner->setup.variables) == runner->position.changes) {
        saved_variables_each(runner->setup.variables, (EventSink){restore_one, computing->variables});
        return;
    }
    emit_alarm(runner, SOURCE_RECORD, "variables", LEVEL_ALARM, reason_add(NULL, CAUSE_VARIABLES_LOST));
    runner->position.changes = MAX(runner->position.changes, saved_variables_changes(runner->setup.variables) + 1);
}

void computing_free(Runner *runner)
{
    Computing *computing = &runner->computing;
    variables_free(computing->variables);
    g_clear_pointer(&computing->room, bound_step_free);
    g_array_unref(computing->staged);
    g_ptr_array_unref(computing->scratch);
    g_ptr_array_unref(computing->words);
    g_string_free(computing->requirement, TRUE);
}

GArray *computing_slots_read(Runner *runner, int row)
{
    const Instruction *instruction = &runner->program->rows[row];
    const Step *step = row == runner->position.row
                           ? runner->computing.planned
                           : variables_find_step(runner_variables(runner), runner->steps, row, NULL);
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    if (step && step->values)
        g_ptr_array_extend(references, step->values->references, NULL, NULL);
    if (instruction->loop)
        loop_list_references(instruction->loop, references);
    for (size_t i = 0; i < instruction->template_count; i++)
        expression_list_references(instruction->templates[i].expression, references);
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < references->len; i++) {
        const Reference *reference = references->pdata[i];
        if (reference->kind == REFERENCE_VARIABLE && reference->index >= runner->program->own.variable_count)
            g_array_append_val(slots, reference->index);
    }
    return slots;
}

static void prepare_failure(Runner *runner)
{
    staging_discard(runner);
    bool goes_on = runner_instruction(runner)->on_fail > ON_FAIL_PAUSE || runner_in_cleanup(runner);
    if (goes_on && !undecided_keep_values(runner))
        staging_commit_no_values(runner);
}

bool computing_fail(Runner *runner, GError *error)
{
    const Instruction *instruction = runner_instruction(runner);
    const char *command = runner_step(runner) ? runner_step(runner)->command : NULL;
    GString *why = reason_add(command ? reason_add(NULL, CAUSE_NOT_SENT) : NULL, CAUSE_NOT_WORKED_OUT, error->message);
    if (runner_in_cleanup(runner))
        emit_alarm(runner, SOURCE_SAFING, instruction->label, LEVEL_ALARM,
                   reason_add(NULL, command ? CAUSE_CLEANUP_NOT_WORKED_OUT : CAUSE_CLEANUP_LACKS_VALUE,
                              command ? command : instruction->label, error->message));
    g_error_free(error);
    prepare_failure(runner);
    result_conclude_as(runner, VERDICT_ERROR, DELIVERY_NOT_SENT, why);
    runner->computing.planned = NULL;
    return true;
}

/* Re-judging needs what went into a step, and variables have their own events. */
static void take_reading(Runner *runner, const char *name, Datum datum)
{
    Variables *variables = runner->computing.variables;
    variables_set_reading(variables, name, datum);
    if (action_assigns(runner_instruction(runner)->action))
        return;
    Event event = {EVENT_VARIABLE, .variable = {emit_step_ref(runner, runner->position.row), .name = name}};
    variables_describe(variables, variables_get_reading(variables, name), &event.variable);
    emit(runner, &event);
}

static bool bind(Runner *runner, GError **error)
{
    Computing *computing = &runner->computing;
    Action action = runner_instruction(runner)->action;
    computing->step = computing->planned;
    if (computing->planned->values->reads_clock)
        take_reading(runner, VARIABLES_CLOCK, (Datum){.value = value_decimal(runner->now / 1000, -6)});
    if (action_assigns(action))
        return true;

    computing->room = computing->room ? computing->room : bound_step_new();
    const Step *bound = variables_bind_step(runner_variables(runner), computing->planned, computing->room,
                                            action == ACTION_SEND && runner_in_cleanup(runner), error);
    computing->step = bound ? bound : computing->planned;
    return bound;
}

bool computing_bind(Runner *runner, bool may_borrow)
{
    GError *error = NULL;
    runner->shown = ACTIVITY_STARTING; /* consoles are to hear of the values */
    if (bind(runner, may_borrow ? NULL : &error) || may_borrow)
        return true;
    computing_fail(runner, error);
    return false;
}

static bool bind_and_go_on(Runner *runner)
{
    return !computing_bind(runner, runner_shares_cleanup(runner)) || runner_hand_back(runner);
}

bool computing_refresh(Runner *runner)
{
    const Computing *computing = &runner->computing;
    const Step *planned = computing->planned;
    if (!planned || !planned->values || !planned->values->reads_clock || computing->was_shown)
        return true;
    size_t hazards = computing->step->hazard_count;
    GError *error = NULL;
    if (bind(runner, &error) && (computing->step->hazard_count <= hazards || runner_in_cleanup(runner) ||
                                 fail(&error, "with the present time, its bytes are those of a hazardous command")))
        return true;
    computing_fail(runner, error);
    return false;
}

static bool end_readings(Runner *runner)
{
    const Criteria *readings = &runner->computing.planned->values->readings;
    if (!judgement_prepare(runner->judgement, runner->now)) {
        prepare_failure(runner);
        Event event = result_begin(runner);
        g_string_truncate(runner->reason, 0);
        judgement_report(runner->judgement, runner->setup.events, &event, runner->reason);
        g_clear_pointer(&runner->judgement, judgement_free);
        result_conclude(runner, &event);
        runner->computing.planned = NULL;
        return true;
    }
    for (size_t i = 0; i < readings->count; i++) {
        Reading reading = judgement_baseline(runner->judgement, i);
        take_reading(runner, readings->items[i]->name, (Datum){reading.value, reading.label, .lasting = false});
    }
    g_clear_pointer(&runner->judgement, judgement_free);
    return bind_and_go_on(runner);
}

static bool await_readings(Runner *runner)
{
    Nanos ready = judgement_ready_from(runner->judgement, runner->now, runner->give_up);
    if (runner->now >= ready)
        return end_readings(runner);
    runner->wants_packets = true;
    return emit_waiting(runner, ACTIVITY_AWAITING_TELEMETRY, ready);
}

static bool await_lag(Runner *runner)
{
    Nanos until = judgement_lag_until(runner->judgement);
    if (runner->now < until)
        return emit_waiting(runner, ACTIVITY_SETTLING, until);
    Nanos timeout = runner_step(runner)->judgement.timeout;
    runner->give_up = runner->now + (runner->position.stopped ? MIN(timeout, LONGEST_WAIT_AFTER_STOP) : timeout);
    return runner_turn_to(runner, await_readings);
}

bool computing_is_due(const Runner *runner)
{
    const Step *step = runner->computing.planned ? NULL : runner_step(runner);
    Action action = runner_instruction(runner)->action;
    return step && step->values && action != ACTION_INPUT && (action != ACTION_GUARD || !runner->position.stopped);
}

bool computing_begin(Runner *runner)
{
    Computing *computing = &runner->computing;
    GError *error = NULL;
    Evaluation evaluation = staging_begin_evaluation(runner);
    const Step *step =
        runner->extra ? runner->extra->step : steps_get_named(runner->steps, runner->position.row, &evaluation, &error);
    staging_discard(runner);
    g_assert(step || error);
    if (!step)
        return computing_fail(runner, error);
    computing->step = computing->planned = step = runner->extra ? step : learning_confirmed(runner, step);
    computing->was_shown = false;
    if (!step->values)
        return runner_hand_back(runner);
    if (!step->values->readings.count)
        return bind_and_go_on(runner);
    JudgementSetup setup = {JUDGEMENT_PRESENT,
                            step->values->readings,
                            step->judgement.link,
                            step->judgement.judge_link,
                            .timeout = step->judgement.timeout,
                            .urgent = runner->position.stopped};
    g_clear_pointer(&runner->judgement, judgement_free);
    runner->judgement = judgement_new(runner->tracker->judge, &setup);
    return runner_turn_to(runner, await_lag);
}
