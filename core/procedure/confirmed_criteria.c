#include "procedure/confirmed_criteria.h"

#include "judge/criterion_compile.h"

struct ConfirmedCriteria {
    const Satellite *satellite;
    Input *input;          /* owns the compiled steps */
    GHashTable *confirmed; /* from a command's key to a CONFIRMED_TYPE */
    GHashTable *compiled;  /* from the plan's Step to its learnt one */
};

ConfirmedCriteria *confirmed_new(const Satellite *satellite)
{
    ConfirmedCriteria *learnt = g_new(ConfirmedCriteria, 1);
    *learnt = (ConfirmedCriteria){
        satellite, input_new(), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_variant_unref),
        g_hash_table_new(NULL, NULL)};
    return learnt;
}

void confirmed_free(ConfirmedCriteria *learnt)
{
    g_hash_table_unref(learnt->confirmed);
    g_hash_table_unref(learnt->compiled);
    input_free(learnt->input);
    g_free(learnt);
}

void confirmed_add(ConfirmedCriteria *learnt, const char *line)
{
    GVariant *proposed_command = g_variant_parse(G_VARIANT_TYPE(CONFIRMED_TYPE), line, NULL, NULL, NULL);
    char *key;
    if (!proposed_command)
        return;
    g_variant_get_child(proposed_command, 0, "s", &key);
    g_hash_table_insert(learnt->confirmed, key, proposed_command);
}

Bytes confirmed_data(const Step *step)
{
    return step->definition ? step->definition->data : step->data;
}

char *confirmed_key(const Step *step)
{
    g_autofree char *data = value_to_text(value_bytes(confirmed_data(step)));
    return g_strdup_printf("%s %u %s", step->command, step->id, data);
}

/* NULL if the criteria do not suit this row. */
static const Step *compile(const ConfirmedCriteria *learnt, const Step *step, const Instruction *instruction,
                           GVariant *proposed_command)
{
    Input *input = learnt->input;
    g_autoptr(GVariant) rows = g_variant_get_child_value(proposed_command, 2);
    size_t count = g_variant_n_children(rows), faults = input_fault_count(input);
    g_autofree CriterionSpec *specs = g_new0(CriterionSpec, count + 1);
    for (size_t i = 0; i < count; i++)
        g_variant_get_child(rows, i, "(&s&s&s&s&s)", &specs[i].parameter, &specs[i].method, &specs[i].value,
                            &specs[i].tolerance, &specs[i].when);
    CriterionScope scope = {
        input, NULL, learnt->satellite->telemetry, JUDGEMENT_SEND, step->definition, .encoded = step->encoded};
    for (size_t i = 0; i < count; i++)
        if (!g_strv_contains(METHOD_NAMES, specs[i].method))
            return NULL;
    Criteria own = criteria_compile(&scope, NULL, specs, count, NULL);
    if (input_fault_count(input) != faults)
        return NULL;

    Step *compiled = input_own(input, g_memdup2(step, sizeof *step), g_free);
    compiled->unconfigured = false;
    compiled->judgement.criteria =
        criteria_join(input, criteria_join(input, step->judgement.criteria, own), step->common);
    if (!instruction->timeout)
        g_variant_get_child(proposed_command, 1, "x", &compiled->judgement.timeout);
    return compiled;
}

const Step *confirmed_step(ConfirmedCriteria *learnt, const Step *step, const Instruction *instruction)
{
    g_autofree char *key = step->unconfigured ? confirmed_key(step) : NULL;
    GVariant *proposed_command = key ? g_hash_table_lookup(learnt->confirmed, key) : NULL;
    if (!proposed_command)
        return step;
    if (!g_hash_table_contains(learnt->compiled, step))
        g_hash_table_insert(learnt->compiled, (Step *)step,
                            (Step *)compile(learnt, step, instruction, proposed_command));
    const Step *compiled = g_hash_table_lookup(learnt->compiled, step);
    return compiled ? compiled : step;
}
