#include "procedure/assigner.h"

#include "procedure/declarations.h"

static bool assign(const Assigner *assigner, const NamedValue *value, int slot, GError **error)
{
    Datum datum = {0};
    Value number;
    if (!value->expression)
        return true;
    if (!assigner->evaluate(assigner->context, value->expression, &datum, error) ||
        (value_is_number(datum.value) && !datum_as(datum, DATUM_NUMBER, NULL, &number, error))) {
        g_prefix_error(error, "%s=%.200s: ", value->name, expression_text(value->expression));
        return false;
    }
    if (slot >= 0)
        assigner->set(assigner->context, slot, datum);
    return true;
}

bool assign_values(const Assigner *assigner, const Step *step, const ProgramFile *caller, GError **error)
{
    const StepValues *values = step->values;
    for (const NamedValue *value = values->assigned; value < values->assigned + values->assigned_count; value++)
        if (!assign(assigner, value, caller ? declarations_find(caller, value->name) : value->slot, error))
            return false;
    return true;
}

static bool is_given(const Step *call, int slot)
{
    for (size_t i = 0; call && i < call->values->assigned_count; i++)
        if (call->values->assigned[i].slot == slot)
            return true;
    return false;
}

static bool assign_input(const Assigner *assigner, const Instruction *call, const Instruction *input,
                         const NamedValue *value, GError **error)
{
    Datum outer = call ? (Datum){0} : settings_given(plan_settings(assigner->plan), value->name);
    int own = declarations_find(&plan_program(assigner->plan)->own, value->name);
    if (own >= 0)
        plan_program(assigner->plan)->variables[own].is_read = true;
    if (outer.value.kind == VALUE_NONE && own >= 0)
        outer = settings_own(plan_settings(assigner->plan), assigner->satellite->index, own);
    if (outer.value.kind == VALUE_NONE)
        return value->expression ? assign(assigner, value, value->slot, error)
                                 : assigner->lack(assigner->context, call, input, value, error);
    assigner->set(assigner->context, value->slot, outer);
    return true;
}

bool assign_inputs(const Assigner *assigner, const Instruction *call, const Step *step, GError **error)
{
    const Program *program = plan_program(assigner->plan);
    const GArray *rows = program->rows[call ? call->target : 1].file->inputs;
    if (step && !assign_values(assigner, step, NULL, error))
        return false;
    for (guint i = 0; i < rows->len; i++) {
        int row = g_array_index(rows, int, i);
        const Step *input = steps_get(assigner->steps, row);
        for (size_t k = 0; input && k < input->values->assigned_count; k++)
            if (!is_given(step, input->values->assigned[k].slot) &&
                !assign_input(assigner, call, &program->rows[row], &input->values->assigned[k], error))
                return false;
    }
    return true;
}
