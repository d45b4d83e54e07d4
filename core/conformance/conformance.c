#include "conformance/conformance.h"

#include "codec/said.h"
#include "conformance/check.h"
#include "input/text.h"
#include "plugin/child.h"
#include "plugin/host_private.h"

static const Check *const CHECKS[PLUGIN_KINDS] = {ADAPTER_CHECKS, RULE_CHECKS, CONVERSION_CHECKS, TRANSFORM_CHECKS,
                                                  ADAPTER_CHECKS};

typedef struct {
    CheckedItem item;
    const Check *check;
} CheckJob;

static void check_in_child(Child *child, void *context)
{
    CheckJob *job = context;
    g_autoptr(GError) error = NULL;
    job->item.random = g_rand_new_with_seed(1);
    bool passed = job->check->run(&job->item, &error);
    const char *remark = passed ? job->item.skipped : error->message;
    child_send(child, g_variant_new("(b^ay)", passed, remark ? remark : ""));
}

static bool run_check(const CheckedItem *item, const Check *check, FILE *out)
{
    g_autofree char *ending = NULL;
    g_autoptr(GPtrArray) results = child_run(check_in_child, &(CheckJob){*item, check}, "(bay)", &ending);
    gboolean passed = FALSE;
    const char *remark = ending ? ending : "misbehaved";
    if (results->len == 1)
        g_variant_get(results->pdata[0], "(b^&ay)", &passed, &remark);
    g_autofree char *words = said_translated(remark), *safe = text_safe(words);
    fprintf(out, "%-7s %s %s: %s%s%s\n",
            !passed   ? "FAILED"
            : safe[0] ? "skipped"
                      : "ok",
            PLUGIN_KIND_NAMES[item->offer->kind], item->offer->name, _(check->name), safe[0] ? ": " : "", safe);
    return passed;
}

/* The text after NAME=, or NULL. */
static const char *example_for(const char *assignment, const char *name)
{
    return g_str_has_prefix(assignment, name) && assignment[strlen(name)] == '=' ? assignment + strlen(name) + 1 : NULL;
}

static CheckedItem *prepare_items(Host *host, const PluginInfo *plugin, const char *const *examples)
{
    CheckedItem *items = g_new0(CheckedItem, plugin->offer_count + 1);
    for (size_t i = 0; i < plugin->offer_count; i++)
        items[i] = (CheckedItem){.host = host, .offer = &plugin->offers[i], .example = plugin->offers[i].example};
    for (; examples && *examples; examples++) {
        bool known = false;
        for (CheckedItem *item = items; item->offer; item++) {
            const char *text = example_for(*examples, item->offer->name);
            text = text ? text : example_for(*examples, PLUGIN_KIND_NAMES[item->offer->kind]);
            item->example = text ? text : item->example;
            known |= text != NULL;
        }
        if (!known)
            input_fault(host->input, NOWHERE,
                        "--example '%s': wanted NAME=TEXT, with a name or kind that the plugin offers", *examples);
    }
    for (CheckedItem *item = items; item->offer; item++)
        item->use = check_use(item, item->example);
    return items;
}

/* Returns how many checks failed. */
static unsigned check_item(const CheckedItem *item, FILE *out)
{
    const PluginUse *use = check_own_use(item->use, item)->refusal ? check_own_use(item->use, item) : item->use;
    if (!item->use->traits.verified) {
        g_autofree char *words = said_translated(use->failure ? use->failure : use->refusal), *why = text_safe(words);
        fprintf(out, _("FAILED  %s %s: its example: %s\n"), PLUGIN_KIND_NAMES[item->offer->kind], item->offer->name,
                why);
        if (!use->failure)
            fputs(_("        mend about.example, or give --example or --options\n"), out);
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
    host_load(host, NOWHERE, request.plugin, check_parse_yaml(input, "--options", request.options));
    const PluginInfo *plugin = host->loaded->len ? host->loaded->pdata[0] : NULL;
    g_autofree CheckedItem *items = plugin && !plugin->failure ? prepare_items(host, plugin, request.examples) : NULL;
    if (!input_report(input) || !items)
        return plugin && plugin->failure ? DOES_NOT_CONFORM : CANNOT_BE_TESTED;

    g_autofree char *version = text_safe(plugin->version);
    fprintf(out, _("ok      plugin %s %s: loads, and fits ABI %d.%d\n"), plugin->name, version, SATRUN_ABI_MAJOR,
            SATRUN_ABI_MINOR);
    host_verify(host);
    unsigned failures = 0;
    for (const CheckedItem *item = items; item->offer; item++)
        failures += check_item(item, out);
    if (failures)
        fprintf(out,
                translate_counted("%s does not conform: %u check failed.\n", "%s does not conform: %u checks failed.\n",
                                  failures),
                plugin->name, failures);
    else
        fprintf(out, _("%s conforms.\n"), plugin->name);
    return failures ? DOES_NOT_CONFORM : CONFORMS;
}
