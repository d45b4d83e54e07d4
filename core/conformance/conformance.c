#include "conformance/conformance.h"

#include "conformance/check.h"
#include "input/text.h"

enum { MOST_EXAMPLE_INPUTS = 26 };

static const Check *const CHECKS[PLUGIN_KINDS] = {ADAPTER_CHECKS, RULE_CHECKS, CONVERSION_CHECKS, TRANSFORM_CHECKS};

/* NULL for blank text, and after a fault. */
static const Node *parse_yaml(Input *input, const char *origin, const char *text)
{
    static unsigned serial;
    if (!text || !text[0])
        return NULL;
    g_autofree char *name = g_strdup_printf("%s #%u", origin, ++serial);
    input_supply(input, name, (Bytes){(const uint8_t *)text, strlen(text)});
    return node_load(input, NOWHERE, input_keep(input, name));
}

PluginUse *check_use(CheckedItem *item, const char *example)
{
    static const char *const inputs[MOST_EXAMPLE_INPUTS] = {"a", "b", "c", "d", "e", "f", "g", "h", "i",
                                                            "j", "k", "l", "m", "n", "o", "p", "q", "r",
                                                            "s", "t", "u", "v", "w", "x", "y", "z"};
    Host *host = item->host;
    const PluginOffer *offer = item->offer;
    if (offer->kind == PLUGIN_ADAPTER) {
        g_autofree char *address = g_strdup_printf("socket %u", host->uses->len);
        AdapterSetup setup = {parse_yaml(host->input, "example", example), address, NULL, 10 * NANOS_PER_SECOND};
        return host_use_adapter(host, NOWHERE, offer->name, setup);
    }
    if (offer->kind == PLUGIN_RULE) {
        RuleSetup setup = {example, inputs, MIN(offer->example_inputs, MOST_EXAMPLE_INPUTS), NULL, 0};
        return host_use_rule(host, NOWHERE, offer->name, setup);
    }
    return (offer->kind == PLUGIN_CONVERSION ? host_use_conversion : host_use_transform)(host, NOWHERE, offer->name,
                                                                                         example);
}

typedef struct {
    CheckedItem item;
    const Check *check;
} Attempt;

static void attempt_check(Child *child, void *context)
{
    Attempt *attempt = context;
    g_autoptr(GError) error = NULL;
    attempt->item.random = g_rand_new_with_seed(1);
    bool passed = attempt->check->run(&attempt->item, &error);
    const char *remark = passed ? attempt->item.skipped : error->message;
    child_send(child, g_variant_new("(b^ay)", passed, remark ? remark : ""));
}

static bool run_check(const CheckedItem *item, const Check *check, FILE *out)
{
    g_autofree char *ending = NULL;
    g_autoptr(GPtrArray) results = child_run(attempt_check, &(Attempt){*item, check}, "(bay)", &ending);
    gboolean passed = FALSE;
    const char *remark = ending ? ending : "misbehaved";
    if (results->len == 1)
        g_variant_get(results->pdata[0], "(b^&ay)", &passed, &remark);
    g_autofree char *safe = text_safe(remark);
    fprintf(out, "%-7s %s %s: %s%s%s\n",
            !passed   ? "FAILED"
            : safe[0] ? "skipped"
                      : "ok",
            PLUGIN_KIND_NAMES[item->offer->kind], item->offer->name, check->name, safe[0] ? ": " : "", safe);
    return passed;
}

/* The text after NAME=, or NULL. */
static const char *example_for(const char *assignment, const char *name)
{
    return g_str_has_prefix(assignment, name) && assignment[strlen(name)] == '=' ? assignment + strlen(name) + 1 : NULL;
}

static CheckedItem *prepare_trials(Host *host, const PluginInfo *plugin, const char *const *examples)
{
    CheckedItem *trials = g_new0(CheckedItem, plugin->offer_count + 1);
    for (size_t i = 0; i < plugin->offer_count; i++)
        trials[i] = (CheckedItem){.host = host, .offer = &plugin->offers[i], .example = plugin->offers[i].example};
    for (; examples && *examples; examples++) {
        bool known = false;
        for (CheckedItem *item = trials; item->offer; item++) {
            const char *text = example_for(*examples, item->offer->name);
            text = text ? text : example_for(*examples, PLUGIN_KIND_NAMES[item->offer->kind]);
            item->example = text ? text : item->example;
            known |= text != NULL;
        }
        if (!known)
            input_fault(host->input, NOWHERE,
                        "--example '%s': wanted NAME=TEXT, with a name or kind that the plugin offers", *examples);
    }
    for (CheckedItem *item = trials; item->offer; item++)
        item->use = check_use(item, item->example);
    return trials;
}

/* Returns how many checks failed. */
static unsigned run_trial(const CheckedItem *item, FILE *out)
{
    if (!item->use->traits.verified) {
        g_autofree char *why = text_safe(item->use->failure ? item->use->failure : item->use->refusal);
        fprintf(out, "FAILED  %s %s: its example: %s\n", PLUGIN_KIND_NAMES[item->offer->kind], item->offer->name, why);
        if (!item->use->failure)
            fputs("        mend about.example, or give --example or --options\n", out);
        return 1;
    }
    unsigned failures = 0;
    for (const Check *check = CHECKS[item->offer->kind]; check->name; check++)
        failures += !run_check(item, check, out);
    return failures;
}

Conformance conformance_test(ConformanceRequest request, FILE *out)
{
    g_autoptr(Input) input = input_new();
    Host *host = host_new(input);
    host_load(host, NOWHERE, request.plugin, parse_yaml(input, "--options", request.options));
    const PluginInfo *plugin = host->loaded->len ? host->loaded->pdata[0] : NULL;
    g_autofree CheckedItem *trials = plugin && !plugin->failure ? prepare_trials(host, plugin, request.examples) : NULL;
    if (!input_report(input) || !trials)
        return plugin && plugin->failure ? DOES_NOT_CONFORM : CANNOT_BE_TESTED;

    g_autofree char *version = text_safe(plugin->version);
    fprintf(out, "ok      plugin %s %s: loads, and fits ABI %d.%d\n", plugin->name, version, SATRUN_ABI_MAJOR,
            SATRUN_ABI_MINOR);
    host_verify(host);
    unsigned failures = 0;
    for (const CheckedItem *item = trials; item->offer; item++)
        failures += run_trial(item, out);
    if (failures)
        fprintf(out, "%s does not conform: %u %s failed.\n", plugin->name, failures,
                failures == 1 ? "check" : "checks");
    else
        fprintf(out, "%s conforms.\n", plugin->name);
    return failures ? DOES_NOT_CONFORM : CONFORMS;
}
