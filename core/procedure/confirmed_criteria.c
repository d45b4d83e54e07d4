#include "procedure/confirmed_criteria.h"

#include "judge/criterion_compile.h"

struct ConfirmedCriteria {
    const Satellite *satellite;
    Input *input;         /* owns the compiled steps */
    GHashTable *by_key;   /* from a command's key to a CONFIRMED_TYPE */
    GHashTable *compiled; /* from the plan's Step to its confirmed one */
};

ConfirmedCriteria *confirmed_new(const Satellite *satellite)
{
    ConfirmedCriteria *confirmed = g_new(ConfirmedCriteria, 1);
    *confirmed = (ConfirmedCriteria){
        satellite, input_new(), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_variant_unref),
        g_hash_table_new(NULL, NULL)};
    return confirmed;
}

void confirmed_free(ConfirmedCriteria *confirmed)
{
    g_hash_table_unref(confirmed->by_key);
    g_hash_table_unref(confirmed->compiled);
    input_free(confirmed->input);
    g_free(confirmed);
}

void confirmed_add(ConfirmedCriteria *confirmed, const char *line)
{
    GVariant *confirmation = g_variant_parse(G_VARIANT_TYPE(CONFIRMED_TYPE), line, NULL, NULL, NULL);
    char *key;
    if (!confirmation)
        return;
    g_variant_get_child(confirmation, 0, "s", &key);
    g_hash_table_insert(confirmed->by_key, key, confirmation);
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
static const Step *compile(const ConfirmedCriteria *confirmed, const Step *step, const Instruction *instruction,
                           GVariant *confirmation)
{
    Input *input = confirmed->input;
    g_autoptr(GVariant) rows = g_variant_get_child_value(confirmation, 2);
    size_t count = g_variant_n_children(rows), faults = input_fault_count(input);
    g_autofree CriterionSpec *specs = g_new0(CriterionSpec, count + 1);
    for (size_t i = 0; i < count; i++)
        g_variant_get_child(rows, i, "(&s&s&s&s&s)", &specs[i].parameter, &specs[i].method, &specs[i].value,
                            &specs[i].tolerance, &specs[i].when);
    CriterionScope scope = {
        input, NULL, confirmed->satellite->telemetry, JUDGEMENT_SEND, step->definition, .encoded = step->encoded};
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
        g_variant_get_child(confirmation, 1, "x", &compiled->judgement.timeout);
    return compiled;
}

const Step *confirmed_step(ConfirmedCriteria *confirmed, const Step *step, const Instruction *instruction)
{
    g_autofree char *key = step->unconfigured ? confirmed_key(step) : NULL;
    GVariant *confirmation = key ? g_hash_table_lookup(confirmed->by_key, key) : NULL;
    if (!confirmation)
        return step;
    if (!g_hash_table_contains(confirmed->compiled, step))
        g_hash_table_insert(confirmed->compiled, (Step *)step,
                            (Step *)compile(confirmed, step, instruction, confirmation));
    const Step *compiled = g_hash_table_lookup(confirmed->compiled, step);
    return compiled ? compiled : step;
}
