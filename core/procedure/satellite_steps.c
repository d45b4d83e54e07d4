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
    Input *older; /* of the batch before `recent` */
};

SatelliteSteps *steps_new(const Plan *plan, const Satellite *satellite, bool keep_all)
{
    SatelliteSteps *steps = g_new(SatelliteSteps, 1);
    *steps = (SatelliteSteps){plan, satellite, keep_all, .lasting.by_row = g_hash_table_new(NULL, NULL),
                              .recent.by_row = g_hash_table_new(NULL, NULL)};
    return steps;
}

void steps_free(SatelliteSteps *steps)
{
    g_hash_table_unref(steps->lasting.by_row);
    g_hash_table_unref(steps->recent.by_row);
    input_free(steps->lasting.input);
    input_free(steps->recent.input);
    input_free(steps->older);
    g_free(steps);
}

/* The plan has shown that this gives no fault, and has verified the plugins that it uses. */
static const Step *compile(const SatelliteSteps *steps, Batch *batch, int row)
{
    g_autoptr(GPtrArray) unbound = g_ptr_array_new();
    batch->input = batch->input ? batch->input : input_new();
    StepScope scope = {batch->input, plan_campaign(steps->plan)->host, steps->satellite, unbound};
    const Step *step = step_compile(&scope, &plan_program(steps->plan)->rows[row]);
    criteria_bind_rules(unbound);
    g_hash_table_insert(batch->by_row, GINT_TO_POINTER(row), (Step *)step);
    return step;
}

const Step *steps_get(SatelliteSteps *steps, int row)
{
    const Step *step = g_hash_table_lookup(steps->lasting.by_row, GINT_TO_POINTER(row));
    step = step ? step : plan_shared_step(steps->plan, steps->satellite->index, row);
    step = step ? step : g_hash_table_lookup(steps->recent.by_row, GINT_TO_POINTER(row));
    if (step || !plan_has_step(steps->plan, steps->satellite->index, row))
        return step;
    if (steps->keep_all || plan_program(steps->plan)->rows[row].action == ACTION_GUARD)
        return compile(steps, &steps->lasting, row);
    if (g_hash_table_size(steps->recent.by_row) == STEPS_KEPT) {
        input_free(steps->older);
        steps->older = g_steal_pointer(&steps->recent.input);
        g_hash_table_remove_all(steps->recent.by_row);
    }
    step = compile(steps, &steps->recent, row);
    return step->unconfigured ? compile(steps, &steps->lasting, row) : step;
}

void steps_replace(SatelliteSteps *steps, int row, const Step *step)
{
    g_hash_table_insert(steps->lasting.by_row, GINT_TO_POINTER(row), (Step *)step);
}
