#include "procedure/satellite_steps.h"

#include "judge/criterion_compile.h"

/* Steps that are freed together. */
typedef struct {
    Input *input;
    GHashTable *by_row;
} Batch;

struct SatelliteSteps {
    const Plan *plan;
    const Satellite *satellite;
    bool keep_all;
    Batch lasting, recent;
    Input *older;      /* of the batch before `recent` */
    GHashTable *named; /* by the row and its names; NULL for none */
    Input *faults;     /* during the check at load, or NULL */
    /* A runner asks for its present step dozens of times. */
    int last_row;
    const Step *last;
};

SatelliteSteps *steps_new(const Plan *plan, const Satellite *satellite, bool keep_all)
{
    SatelliteSteps *steps = g_new(SatelliteSteps, 1);
    *steps = (SatelliteSteps){plan, satellite, keep_all, .lasting.by_row = g_hash_table_new(NULL, NULL),
                              .recent.by_row = g_hash_table_new(NULL, NULL)};
    return steps;
}

SatelliteSteps *steps_new_for_check(const Plan *plan, const Satellite *satellite, Input *input)
{
    SatelliteSteps *steps = steps_new(plan, satellite, true);
    steps->lasting.input = input_new_part(steps->faults = input);
    return steps;
}

void steps_free(SatelliteSteps *steps)
{
    g_clear_pointer(&steps->named, g_hash_table_unref);
    g_hash_table_unref(steps->lasting.by_row);
    g_hash_table_unref(steps->recent.by_row);
    input_free(steps->lasting.input);
    input_free(steps->recent.input);
    input_free(steps->older);
    g_free(steps);
}

static Input *input_of(Batch *batch)
{
    return batch->input = batch->input ? batch->input : input_new();
}

/* By the time of a run, the plan has shown that this gives no fault, and has verified the plugins that it uses. */
static const Step *compile_instruction(const SatelliteSteps *steps, Input *input, const Instruction *instruction)
{
    g_autoptr(GPtrArray) unbound = g_ptr_array_new();
    StepScope scope = {input,   plan_campaign(steps->plan)->host, steps->satellite,
                       unbound, plan_program(steps->plan),        NULL};
    const Step *step = step_compile(&scope, instruction);
    if (steps->faults && unbound->len)
        host_verify(scope.host);
    criteria_bind_rules(unbound);
    return step;
}

static const Step *compile(const SatelliteSteps *steps, Batch *batch, int row)
{
    const Step *step = compile_instruction(steps, input_of(batch), &plan_program(steps->plan)->rows[row]);
    g_hash_table_insert(batch->by_row, GINT_TO_POINTER(row), (Step *)step);
    return step;
}

static const Step *find_or_compile(SatelliteSteps *steps, int row)
{
    const Step *step = g_hash_table_lookup(steps->lasting.by_row, GINT_TO_POINTER(row));
    step = step ? step : plan_shared_step(steps->plan, steps->satellite->index, row);
    step = step ? step : g_hash_table_lookup(steps->recent.by_row, GINT_TO_POINTER(row));
    if (step || !plan_has_step(steps->plan, steps->satellite->index, row))
        return step;
    /* A variable may point to a constant of the step that set it. */
    Action action = plan_program(steps->plan)->rows[row].action;
    if (steps->keep_all || action == ACTION_GUARD || action_assigns(action))
        return compile(steps, &steps->lasting, row);
    if (g_hash_table_size(steps->recent.by_row) == STEPS_KEPT) {
        input_free(steps->older);
        steps->older = g_steal_pointer(&steps->recent.input);
        g_hash_table_remove_all(steps->recent.by_row);
    }
    step = compile(steps, &steps->recent, row);
    return step->unconfigured ? compile(steps, &steps->lasting, row) : step;
}

const Step *steps_get(SatelliteSteps *steps, int row)
{
    if (row != steps->last_row || !steps->last) {
        steps->last = find_or_compile(steps, row);
        steps->last_row = row;
    }
    return steps->last;
}

static const Step *compile_named(SatelliteSteps *steps, const Instruction *instruction, const GPtrArray *names)
{
    Input *input = input_of(&steps->lasting);
    Instruction named = *instruction;
    named.template_count = 0;
    named.criteria =
        input_own(input, g_memdup2(named.criteria, named.criterion_count * sizeof *named.criteria), g_free);
    for (guint i = 0; i < names->len; i++) {
        int target = instruction->templates[i].target;
        *(target == NAME_OF_COMMAND    ? &named.command
          : target == NAME_OF_RECORDED ? &named.parameter
                                       : &named.criteria[target].spec.parameter) = input_keep(input, names->pdata[i]);
    }
    return compile_instruction(steps, input, &named);
}

const Step *steps_get_named(SatelliteSteps *steps, int row, const Evaluation *evaluation, GError **error)
{
    const Instruction *instruction = &plan_program(steps->plan)->rows[row];
    if (!instruction->template_count)
        return steps_get(steps, row);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) key = g_string_new(words_integer(row).text);
    for (size_t i = 0; i < instruction->template_count; i++) {
        Datum datum;
        Value name;
        if (!expression_evaluate(instruction->templates[i].expression, evaluation, &datum, error) ||
            !datum_as(datum, DATUM_TEXT, evaluation->scratch, &name, error))
            return NULL;
        g_ptr_array_add(names, g_utf8_make_valid((const char *)name.bytes.data, (gssize)name.bytes.size));
        g_string_append_printf(key, " %zu:%s", name.bytes.size, (const char *)names->pdata[i]);
    }
    if (!steps->named)
        steps->named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Step *step = g_hash_table_lookup(steps->named, key->str);
    if (!step)
        g_hash_table_insert(steps->named, g_strdup(key->str),
                            (Step *)(step = compile_named(steps, instruction, names)));
    if (steps->faults || (!step->faulty && (step->command || instruction->action != ACTION_SEND)))
        return step;
    fail(error, "the dictionaries do not fit the name '%.200s'", (const char *)names->pdata[0]);
    return NULL;
}

void steps_replace(SatelliteSteps *steps, int row, const Step *step)
{
    g_hash_table_insert(steps->lasting.by_row, GINT_TO_POINTER(row), (Step *)step);
    steps->last = NULL;
}
