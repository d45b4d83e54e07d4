#include "procedure/staging.h"

#include "procedure/assigner.h"
#include "procedure/doubt.h"
#include "procedure/emit.h"

typedef struct {
    VariablePlace place;
    Datum datum;
    const ProgramFile *forgotten; /* in place of those: all of this file's variables lose their values */
} Change;

GArray *staging_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Change));
}

Datum staging_get(const Runner *runner, VariablePlace place)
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

void staging_put(Runner *runner, VariablePlace place, Datum datum)
{
    Change change = {place, datum_keep(datum, runner->computing.scratch), NULL};
    g_array_append_val(runner->computing.staged, change);
}

/* For what an evaluation has just given. */
static void stage(void *context, int slot, Datum datum)
{
    Runner *runner = context;
    staging_put(runner, (VariablePlace){slot, 0}, datum);
    doubt_set(runner, slot, g_steal_pointer(&runner->computing.possible));
}

void staging_add(Runner *runner, int slot, Datum datum)
{
    runner->computing.possible = NULL;
    stage(runner, slot, datum);
}

void staging_discard(Runner *runner)
{
    g_array_set_size(runner->computing.staged, 0);
    g_ptr_array_set_size(runner->computing.scratch, 0);
}

bool staging_commit(Runner *runner, int row)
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
    staging_discard(runner);
    return true;
}

Datum staging_read(const Runner *runner, const Reference *reference)
{
    VariableView view = runner_variables(runner);
    return reference->kind == REFERENCE_VARIABLE ? staging_get(runner, (VariablePlace){reference->index, view.kept_for})
                                                 : variables_read(&view, reference);
}

static Datum read_staged(void *context, const Reference *reference)
{
    Runner *runner = context;
    if (reference->kind == REFERENCE_VARIABLE && doubt_has(runner, reference->index))
        runner->computing.possible = VALUE_SET_ANY;
    return staging_read(runner, reference);
}

Evaluation staging_begin_evaluation(Runner *runner)
{
    runner->computing.possible = NULL;
    return (Evaluation){read_staged, runner, runner->computing.scratch};
}

static bool evaluate(void *context, const Expression *expression, Datum *datum, GError **error)
{
    Runner *runner = context;
    Evaluation evaluation = staging_begin_evaluation(runner);
    if (!expression_evaluate(expression, &evaluation, datum, error))
        return false;
    if (runner->computing.possible) {
        GString *results = value_set_new();
        doubt_add_results(runner, NULL, expression, results);
        runner->computing.possible = scratch_own(evaluation.scratch, g_string_free(results, FALSE));
    }
    return true;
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
    runner->computing.possible = NULL;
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

bool staging_add_values(Runner *runner, GError **error)
{
    Assigner assigner = assigner_of(runner);
    return !runner_step(runner) || assign_values(&assigner, runner_step(runner), caller_of(runner), error);
}

bool staging_add_inputs(Runner *runner, bool of_top_file, GError **error)
{
    const Instruction *call = of_top_file ? NULL : runner_instruction(runner);
    const ProgramFile *file = runner->program->rows[of_top_file ? 1 : call->target].file;
    if (call && variables_has_any(runner->computing.variables, file))
        g_array_append_vals(runner->computing.staged, &(Change){.forgotten = file}, 1);
    Assigner assigner = assigner_of(runner);
    assigner.evaluate = error ? evaluate : evaluate_if_possible;
    return assign_inputs(&assigner, call, call ? runner_step(runner) : NULL, error);
}

bool staging_count_rounds(Runner *runner, int64_t *rounds, GError **error)
{
    const Instruction *opener = runner_instruction(runner);
    Evaluation evaluation = staging_begin_evaluation(runner);
    *rounds = opener->rounds;
    return *rounds != ROUNDS_UNKNOWN || loop_count_rounds(opener->loop, &evaluation, rounds, error);
}

void staging_add_round(Runner *runner, const Frame *frame)
{
    const Loop *loop = runner->program->rows[frame->row].loop;
    Evaluation evaluation = staging_begin_evaluation(runner);
    for (size_t i = 0; loop && i < loop->name_count; i++) {
        Datum datum = loop_value(loop, &evaluation, frame->round, i);
        if (runner->computing.possible) {
            int64_t guessed;
            bool is_whole = loop_count_rounds(loop, &evaluation, &guessed, NULL) && guessed == frame->rounds;
            GString *values = value_set_new();
            Datum other = doubt_add_loop_values(runner, frame, i, values);
            datum = is_whole || other.value.kind == VALUE_NONE ? datum : other;
            runner->computing.possible = scratch_own(evaluation.scratch, g_string_free(values, FALSE));
        }
        stage(runner, loop->slots[i], datum);
    }
}

static void add_copy(Runner *runner, VariablePlace place, Datum datum)
{
    if (datum.value.kind != VALUE_NONE)
        g_array_append_vals(runner->computing.staged, &(Change){place, datum, NULL}, 1);
}

void staging_add_copies(Runner *runner, const Variables *from, int64_t kept_for)
{
    const ProgramFile *file = runner_instruction(runner)->file;
    for (int slot = file->first_variable; slot < file->first_variable + file->variable_count; slot++) {
        VariablePlace own = {slot, 0}, copy = {slot, kept_for};
        add_copy(runner, copy, variables_get(from, own));
        add_copy(runner, variables_doubt_of(copy), variables_get(from, variables_doubt_of(own)));
    }
}

void staging_commit_no_values(Runner *runner)
{
    const Instruction *instruction = runner_instruction(runner);
    const StepValues *values = instruction->action == ACTION_SET ? runner_step(runner)->values : NULL;
    for (size_t i = 0; values && i < values->assigned_count; i++)
        staging_add(runner, values->assigned[i].slot, (Datum){0});
    staging_commit(runner, runner->position.row);
}

void staging_catch_up(Runner *runner)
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
