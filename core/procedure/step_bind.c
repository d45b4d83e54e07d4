#include "procedure/step_bind.h"

#include "judge/criterion_bind.h"

struct BoundStep {
    Step step;
    Encoded encoded;
    const Binding *binding;
    Scratch *scratch;
    GArray *criteria;
    GPtrArray *items, *hazards;
    GString *arguments, *wanted;
};

BoundStep *bound_step_new(void)
{
    BoundStep *bound = g_new(BoundStep, 1);
    *bound = (BoundStep){.scratch = scratch_new(),
                         .criteria = g_array_new(FALSE, FALSE, sizeof(Criterion)),
                         .items = g_ptr_array_new(),
                         .hazards = g_ptr_array_new(),
                         .arguments = g_string_new(NULL),
                         .wanted = g_string_new(NULL)};
    return bound;
}

void bound_step_free(BoundStep *bound)
{
    g_ptr_array_unref(bound->scratch);
    g_array_unref(bound->criteria);
    g_ptr_array_unref(bound->items);
    g_ptr_array_unref(bound->hazards);
    g_string_free(bound->arguments, TRUE);
    g_string_free(bound->wanted, TRUE);
    g_free(bound);
}

static Datum read_reference(void *context, const Reference *reference)
{
    const BoundStep *bound = context;
    if (reference->kind != REFERENCE_ARGUMENT)
        return bound->binding->read(bound->binding->context, reference);
    Datum datum = arguments_datum(&bound->step.definition->arguments, bound->step.encoded, reference->index);
    datum.lasting = true; /* as long as the criteria that it goes into */
    return datum;
}

static bool bind_command(BoundStep *bound, const Evaluation *evaluation, GError **error)
{
    Step *step = &bound->step;
    const Command *command = step->definition;
    if (!arguments_compute(command->data, step->encoded, evaluation, &bound->encoded, error))
        return false;
    step->encoded = &bound->encoded;
    step->data = bound->encoded.data;
    arguments_append(g_string_truncate(bound->arguments, 0), step->encoded);
    step->arguments = bound->arguments->str;
    g_ptr_array_set_size(bound->hazards, 0);
    step_find_hazards(step, bound->binding->satellite->commands, bound->hazards);
    step->hazards = (const Command **)bound->hazards->pdata;
    step->hazard_count = bound->hazards->len;
    return true;
}

static bool bind_criterion(BoundStep *bound, Criterion *criterion, const Evaluation *evaluation, GError **error)
{
    const Step *step = &bound->step;
    if (criterion->rule) {
        criterion->arguments = scratch_own(bound->scratch, criterion_rule_arguments(step->definition, step->encoded));
        return true;
    }
    if (!criterion_bind(criterion, REFERENCE_VARIABLE | REFERENCE_ARGUMENT, evaluation, error)) {
        g_prefix_error(error, "%s %s %s: ", criterion->spec.parameter, criterion->spec.method, criterion->spec.value);
        return false;
    }
    criterion_add_wanted(g_string_truncate(bound->wanted, 0), criterion, step->judgement.kind);
    criterion->wanted.causes = scratch_own(bound->scratch, g_memdup2(bound->wanted->str, bound->wanted->len + 1));
    return true;
}

/* `first` is where they go among the bound ones. */
static bool bind_criteria(BoundStep *bound, Criteria *criteria, size_t first, const Evaluation *evaluation,
                          GError **error)
{
    Criteria kept = {(const Criterion **)bound->items->pdata + first, 0};
    for (size_t i = 0; i < criteria->count; i++) {
        const Criterion *planned = kept.items[kept.count++] = criteria->items[i];
        if (!criterion_waits(planned) && !(planned->rule && bound->step.encoded))
            continue;
        g_autoptr(GError) fault = NULL;
        Criterion *own = &g_array_index(bound->criteria, Criterion, first + i);
        *own = *planned;
        kept.items[kept.count - 1] = own;
        if (bind_criterion(bound, own, evaluation, &fault))
            continue;
        if (!bound->binding->safing)
            return fail(error, "%s", fault->message);
        bound->step.criterion_fault = scratch_own(bound->scratch, g_strdup(fault->message));
        kept.count--;
    }
    *criteria = kept;
    return true;
}

static bool bind_time(const Expression *expression, const char *column, const Evaluation *evaluation, Nanos *time,
                      GError **error)
{
    Datum datum;
    if (!expression)
        return true;
    if (expression_evaluate(expression, evaluation, &datum, error) && datum_as_time(datum, time, error))
        return true;
    g_prefix_error(error, "%s %s: ", column, expression_text(expression));
    return false;
}

static bool bind_times(Step *step, const StepValues *values, const Evaluation *evaluation, GError **error)
{
    return bind_time(values->delay, "delay_s", evaluation, &step->delay, error) &&
           bind_time(values->timeout, "timeout_s", evaluation, &step->judgement.timeout, error) &&
           (step->judgement.timeout || fail(error, "a window must be longer than 0 s"));
}

const Step *step_bind(BoundStep *bound, const Step *planned, const Binding *binding, GError **error)
{
    const Evaluation evaluation = {read_reference, bound, bound->scratch};
    const StepValues *values = planned->values;
    Step *step = &bound->step;
    size_t own = planned->judgement.criteria.count;
    *step = *planned;
    step->values = NULL;
    bound->binding = binding;
    g_ptr_array_set_size(bound->scratch, 0);
    g_array_set_size(bound->criteria, own + planned->common.count);
    g_ptr_array_set_size(bound->items, (int)bound->criteria->len + 1);
    if (planned->encoded && planned->encoded->expressions && !bind_command(bound, &evaluation, error))
        return NULL;
    if (!bind_times(step, values, &evaluation, binding->safing ? NULL : error)) {
        if (!binding->safing)
            return NULL;
        /* Safing goes out with the usual window. */
        step->judgement.timeout = planned->judgement.timeout;
        step->criterion_fault = _("its delay_s or timeout_s has no value");
    }
    return bind_criteria(bound, &step->judgement.criteria, 0, &evaluation, error) &&
                   bind_criteria(bound, &step->common, own, &evaluation, error)
               ? step
               : NULL;
}
