#include "procedure/learnt.h"

#include "judge/criterion_compile.h"

struct Learnt {
    const Satellite *satellite;
    Input *input;          /* owns the compiled steps */
    GHashTable *confirmed; /* from a command's key to a LEARNT_TYPE */
    GHashTable *compiled;  /* from the plan's Step to its learnt one */
};

Learnt *learnt_new(const Satellite *satellite)
{
    Learnt *learnt = g_new(Learnt, 1);
    *learnt = (Learnt){satellite, input_new(),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_variant_unref),
                       g_hash_table_new(NULL, NULL)};
    return learnt;
}

void learnt_free(Learnt *learnt)
{
    g_hash_table_unref(learnt->confirmed);
    g_hash_table_unref(learnt->compiled);
    input_free(learnt->input);
    g_free(learnt);
}

void learnt_confirm(Learnt *learnt, const char *line)
{
    GVariant *lesson = g_variant_parse(G_VARIANT_TYPE(LEARNT_TYPE), line, NULL, NULL, NULL);
    char *key;
    if (!lesson)
        return;
    g_variant_get_child(lesson, 0, "s", &key);
    g_hash_table_insert(learnt->confirmed, key, lesson);
}

Bytes learnt_data(const Step *step)
{
    return step->definition ? step->definition->data : step->data;
}

char *learnt_key(const Step *step)
{
    g_autofree char *data = value_to_text(value_bytes(learnt_data(step)));
    return g_strdup_printf("%s %u %s", step->command, step->id, data);
}

/* NULL if the criteria do not suit this row. */
static const Step *compile(const Learnt *learnt, const Step *step, const Instruction *instruction, GVariant *lesson)
{
    Input *input = learnt->input;
    g_autoptr(GVariant) rows = g_variant_get_child_value(lesson, 2);
    size_t count = g_variant_n_children(rows), faults = input_fault_count(input);
    g_autofree CriterionSpec *specs = g_new0(CriterionSpec, count + 1);
    for (size_t i = 0; i < count; i++)
        g_variant_get_child(rows, i, "(&s&s&s&s&s)", &specs[i].parameter, &specs[i].method, &specs[i].value,
                            &specs[i].tolerance, &specs[i].when);
    CriterionScope scope = {
        input, NULL, learnt->satellite->telemetry, TRIAL_SEND, step->definition, .encoded = step->encoded};
    for (size_t i = 0; i < count; i++)
        if (!g_strv_contains(METHOD_NAMES, specs[i].method))
            return NULL;
    Criteria own = criteria_compile(&scope, NULL, specs, count, NULL);
    if (input_fault_count(input) != faults)
        return NULL;

    Step *compiled = input_own(input, g_memdup2(step, sizeof *step), g_free);
    compiled->unconfigured = false;
    compiled->trial.criteria = criteria_join(input, criteria_join(input, step->trial.criteria, own), step->common);
    if (!instruction->timeout)
        g_variant_get_child(lesson, 1, "x", &compiled->trial.timeout);
    return compiled;
}

const Step *learnt_step(Learnt *learnt, const Step *step, const Instruction *instruction)
{
    g_autofree char *key = step->unconfigured ? learnt_key(step) : NULL;
    GVariant *lesson = key ? g_hash_table_lookup(learnt->confirmed, key) : NULL;
    if (!lesson)
        return step;
    if (!g_hash_table_contains(learnt->compiled, step))
        g_hash_table_insert(learnt->compiled, (Step *)step, (Step *)compile(learnt, step, instruction, lesson));
    const Step *compiled = g_hash_table_lookup(learnt->compiled, step);
    return compiled ? compiled : step;
}
