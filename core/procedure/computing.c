/* A row with values goes through these states before its own. One that reads no telemetry needs only the last.
 *
 *     await_lag -> await_readings -> bind
 *
 * What must hold:
 * - Nothing is sent, and nobody is asked about a command, before its bytes and hazards are known.
 * - The variables that a row sets change together with the position; see saved_variables.h. */
#include "procedure/computing.h"

#include "procedure/assigner.h"
#include "procedure/emit.h"
#include "procedure/learning.h"
#include "procedure/result.h"

/* For a reading, since safing may stand below it. */
#define LONGEST_WAIT_AFTER_STOP NANOS_PER_SECOND

typedef struct {
    VariablePlace place;
    Datum datum;
    const ProgramFile *forgotten; /* in place of those: all of this file's variables lose their values */
} Change;

static void restore_one(void *variables, const Event *event)
{
    variables_take(variables, &event->variable);
}

void computing_restore(Runner *runner)
{
    Computing *computing = &runner->computing;
    *computing = (Computing){variables_new(runner->setup.plan, runner->setup.satellite),
                             .staged = g_array_new(FALSE, FALSE, sizeof(Change)), .scratch = scratch_new(),
                             .words = scratch_new(), .requirement = g_string_new(NULL)};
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

/* As it will be after the commit. */
static Datum staged_value(const Runner *runner, VariablePlace place)
{
    const GArray *staged = runner->computing.staged;
    for (guint i = staged->len; i-- > 0;) {
        const Change *change = &g_array_index(staged, Change, i);
        if (!place.kept_for && change->forgotten == runner->program->variables[place.slot].file)
            return (Datum){0};
        if (!change->forgotten && change->place.kept_for == place.kept_for && change->place.slot == place.slot)
            return change->datum;
    }
    return variables_get(runner->computing.variables, place);
}

static bool is_in_doubt(const Runner *runner, int slot)
{
    return slot >= runner->program->own.variable_count &&
           staged_value(runner, (VariablePlace){slot, VARIABLES_IN_DOUBT}).value.kind != VALUE_NONE;
}

bool computing_reads_doubt(Runner *runner)
{
    g_autoptr(GArray) slots = runner_in_cleanup(runner) ? computing_slots_read(runner, runner->position.row) : NULL;
    for (guint i = 0; slots && i < slots->len; i++)
        if (is_in_doubt(runner, g_array_index(slots, int, i)))
            return true;
    return false;
}

void computing_stage_doubt(Runner *runner, int slot, bool in_doubt)
{
    Change change = {{slot, VARIABLES_IN_DOUBT}, {.value = in_doubt ? value_integer(1) : (Value){0}}, NULL};
    if (in_doubt != is_in_doubt(runner, slot))
        g_array_append_val(runner->computing.staged, change);
}

static void keep(Runner *runner, int slot, Datum datum, bool in_doubt)
{
    Change change = {{slot, 0}, datum_keep(datum, runner->computing.scratch), NULL};
    g_array_append_val(runner->computing.staged, change);
    computing_stage_doubt(runner, slot, in_doubt);
}

void computing_stage(Runner *runner, int slot, Datum datum)
{
    keep(runner, slot, datum, false);
}

/* For what an evaluation has just given. */
static void stage(void *context, int slot, Datum datum)
{
    Runner *runner = context;
    keep(runner, slot, datum, runner->computing.has_read_doubt);
    runner->computing.has_read_doubt = false;
}

static void drop_staged(Runner *runner)
{
    g_array_set_size(runner->computing.staged, 0);
    g_ptr_array_set_size(runner->computing.scratch, 0);
}

bool computing_commit(Runner *runner, int row)
{
    Computing *computing = &runner->computing;
    guint count = computing->staged->len;
    if (!count)
        return false;
    Event blank = {EVENT_VARIABLE, .variable = {emit_step_ref(runner, row), .change = ++runner->position.changes}};
    for (guint i = 0; i < count; i++) {
        const Change *change = &g_array_index(computing->staged, Change, i);
        const Variable *variable = &runner->program->variables[change->place.slot];
        Event event = blank;
        event.variable.file = change->forgotten ? change->forgotten->label : variable->file->label;
        if (change->forgotten) {
            variables_forget(computing->variables, change->forgotten);
        } else {
            event.variable.name = variable->name;
            event.variable.kept_for = change->place.kept_for;
            variables_set(computing->variables, change->place, change->datum);
            variables_describe(computing->variables, variables_get(computing->variables, change->place),
                               &event.variable);
        }
        (i + 1 < count ? emit : emit_with_position)(runner, &event);
    }
    drop_staged(runner);
    return true;
}

static Datum read_staged(void *context, const Reference *reference)
{
    Runner *runner = context;
    VariableView view = runner_variables(runner);
    if (reference->kind != REFERENCE_VARIABLE)
        return variables_read(&view, reference);
    runner->computing.has_read_doubt |= is_in_doubt(runner, reference->index);
    return staged_value(runner, (VariablePlace){reference->index, view.kept_for});
}

static Evaluation begin_evaluation(Runner *runner)
{
    runner->computing.has_read_doubt = false;
    return (Evaluation){read_staged, runner, runner->computing.scratch};
}

static bool evaluate(void *runner, const Expression *expression, Datum *datum, GError **error)
{
    Evaluation evaluation = begin_evaluation(runner);
    return expression_evaluate(expression, &evaluation, datum, error);
}

/* Leaves without a value what cannot be worked out. */
static bool evaluate_if_possible(void *runner, const Expression *expression, Datum *datum, G_GNUC_UNUSED GError **error)
{
    if (!evaluate(runner, expression, datum, NULL))
        *datum = (Datum){0};
    return true;
}

static bool lack(G_GNUC_UNUSED void *runner, G_GNUC_UNUSED const Instruction *call,
                 G_GNUC_UNUSED const Instruction *input, const NamedValue *value, GError **error)
{
    return fail(error, "the input '%s' has no value", value->name);
}

static Assigner assigner_of(Runner *runner)
{
    runner->computing.has_read_doubt = false;
    return (Assigner){runner->setup.plan, runner->setup.satellite, runner->steps, runner, evaluate, stage, lack};
}

static const ProgramFile *caller_of(const Runner *runner)
{
    const Position *position = &runner->position;
    for (int level = position->depth; runner_instruction(runner)->action == ACTION_RETURN && level-- > 0;)
        if (runner->program->rows[position->frames[level].row].action == ACTION_CALL)
            return runner->program->rows[position->frames[level].row].file;
    return NULL;
}

bool computing_stage_values(Runner *runner, GError **error)
{
    Assigner assigner = assigner_of(runner);
    return !runner_step(runner) || assign_values(&assigner, runner_step(runner), caller_of(runner), error);
}

bool computing_stage_inputs(Runner *runner, bool of_top_file, GError **error)
{
    const Instruction *call = of_top_file ? NULL : runner_instruction(runner);
    const ProgramFile *file = runner->program->rows[of_top_file ? 1 : call->target].file;
    if (call && variables_has_any(runner->computing.variables, file))
        g_array_append_vals(runner->computing.staged, &(Change){.forgotten = file}, 1);
    Assigner assigner = assigner_of(runner);
    assigner.evaluate = error ? evaluate : evaluate_if_possible;
    return assign_inputs(&assigner, call, call ? runner_step(runner) : NULL, error);
}

bool computing_count_rounds(Runner *runner, int64_t *rounds, GError **error)
{
    const Instruction *opener = runner_instruction(runner);
    Evaluation evaluation = begin_evaluation(runner);
    *rounds = opener->rounds;
    return *rounds != ROUNDS_UNKNOWN || loop_count_rounds(opener->loop, &evaluation, rounds, error);
}

void computing_stage_round(Runner *runner, const Frame *frame)
{
    const Loop *loop = runner->program->rows[frame->row].loop;
    Evaluation evaluation = begin_evaluation(runner);
    for (size_t i = 0; loop && i < loop->name_count; i++)
        stage(runner, loop->slots[i], loop_value(loop, &evaluation, frame->round, i));
}

void computing_stage_copies(Runner *runner, int64_t kept_for)
{
    computing_stage_copies_of(runner, runner->computing.variables, kept_for);
}

void computing_stage_copies_of(Runner *runner, const Variables *from, int64_t kept_for)
{
    const ProgramFile *file = runner_instruction(runner)->file;
    for (int slot = file->first_variable; slot < file->first_variable + file->variable_count; slot++) {
        Change change = {{slot, kept_for}, variables_get(from, (VariablePlace){slot, 0}), NULL};
        /* A guard that is met again must not keep an older copy. */
        if (change.datum.value.kind != VALUE_NONE || staged_value(runner, change.place).value.kind != VALUE_NONE)
            g_array_append_val(runner->computing.staged, change);
    }
}

void computing_drop_values(Runner *runner)
{
    const Instruction *instruction = runner_instruction(runner);
    const StepValues *values = instruction->action == ACTION_SET ? runner_step(runner)->values : NULL;
    for (size_t i = 0; values && i < values->assigned_count; i++)
        computing_stage(runner, values->assigned[i].slot, (Datum){0});
    computing_commit(runner, runner->position.row);
}

void computing_catch_up(Runner *runner)
{
    const Instruction *rows = runner->program->rows;
    int row = runner->position.row, end = rows[row].cleanup;
    if (end == rows[row].last || !rows[row].file->variable_count)
        return;
    Assigner assigner = assigner_of(runner);
    for (row += runner->position.phase != PHASE_AT; row < MIN(end, rows[row].file->first_command); row++) {
        const Step *step = rows[row].action == ACTION_SET && !rows[row].block ? steps_get(runner->steps, row) : NULL;
        if (step && !step->values->readings.count && !step->values->reads_clock)
            assign_values(&assigner, step, NULL, NULL);
    }
}

static void prepare_failure(Runner *runner)
{
    drop_staged(runner);
    if (runner_instruction(runner)->on_fail > ON_FAIL_PAUSE || runner_in_cleanup(runner))
        computing_drop_values(runner);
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
    Evaluation evaluation = begin_evaluation(runner);
    const Step *step =
        runner->extra ? runner->extra->step : steps_get_named(runner->steps, runner->position.row, &evaluation, &error);
    drop_staged(runner);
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
