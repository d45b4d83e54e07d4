#include "plugin/offers.h"

#include "plugin/child.h"
#include "plugin/instance.h"
#include "plugin/library.h"

/* A refusal or "", the name, version and usage, and the offers. Byte strings, as a plugin's text may be invalid. */
#define OFFERS_TYPE "(ayayayaya(uuayayayay))"

static const char *or_blank(const char *text)
{
    return text ? text : "";
}

static void send_offers(Child *child, void *context)
{
    Plugin *plugin = context;
    g_autoptr(GError) error = NULL;
    const SatrunPlugin *descriptor = library_load(plugin, &error) ? plugin->descriptor : &(SatrunPlugin){0};
    GVariantBuilder offers;
    g_variant_builder_init(&offers, G_VARIANT_TYPE("a(uuayayayay)"));
    for (PluginKind kind = 0; !error && kind < PLUGIN_KINDS; kind++) {
        for (size_t i = 0; library_item(plugin, kind, i); i++) {
            const void *item = library_item(plugin, kind, i);
            const SatrunAbout *about = library_about(item, kind);
            uint32_t inputs = kind == PLUGIN_RULE ? ((const SatrunRule *)item)->example_inputs : 0;
            g_variant_builder_add(&offers, "(uu^ay^ay^ay^ay)", kind, inputs, about->name, or_blank(about->summary),
                                  or_blank(about->usage), or_blank(about->example));
        }
    }
    child_send(child,
               g_variant_new("(^ay^ay^ay^aya(uuayayayay))", error ? error->message : "", or_blank(descriptor->name),
                             or_blank(descriptor->version), or_blank(descriptor->usage), &offers));
}

static const char *keep_valid(Input *input, const char *text)
{
    return input_own(input, g_utf8_make_valid(text, -1), g_free);
}

static void take_offers(Input *input, PluginInfo *info, GVariant *message)
{
    const char *refusal, *name, *version, *usage, *summary, *example;
    g_autoptr(GVariantIter) items = NULL;
    g_variant_get(message, "(^&ay^&ay^&ay^&aya(uuayayayay))", &refusal, &name, &version, &usage, &items);
    if (refusal[0]) {
        info->failure = input_own(input, g_strdup_printf(N_("plugin %s %s"), info->path, refusal), g_free);
        return;
    }
    info->name = keep_valid(input, name);
    info->version = keep_valid(input, version);
    info->usage = keep_valid(input, usage);
    PluginOffer *offers = input_own(input, g_new(PluginOffer, g_variant_iter_n_children(items) + 1), g_free);
    info->offers = offers;
    for (uint32_t kind, inputs;
         g_variant_iter_next(items, "(uu^&ay^&ay^&ay^&ay)", &kind, &inputs, &name, &summary, &usage, &example);)
        offers[info->offer_count++] =
            (PluginOffer){kind % PLUGIN_KINDS,      keep_valid(input, name),    keep_valid(input, summary),
                          keep_valid(input, usage), keep_valid(input, example), inputs};
}

static void note_crash(Input *input, Plugin *plugin, const char *ending)
{
    char *text = g_strdup_printf(N_("plugin %s %s while loading"), plugin->info.path, ending);
    plugin->info.failure = input_own(input, text, g_free);
    plugin->info.offer_count = 0;
    plugin->crashed = true;
}

void offers_read(Input *input, Plugin *plugin)
{
    g_autofree char *ending = NULL;
    g_autoptr(GPtrArray) messages = child_run(send_offers, plugin, OFFERS_TYPE, &ending);
    if (ending || messages->len != 1)
        note_crash(input, plugin, ending ? ending : "misbehaved");
    else
        take_offers(input, &plugin->info, messages->pdata[0]);
}

static void send_options_refusal(Child *child, void *context)
{
    Plugin *plugin = context;
    const PluginUse use = {.plugin = plugin, .label = "plugins", .folder = plugin->folder};
    Instance instance;
    instance_prepare(&instance, &use);
    g_autoptr(GError) error = NULL;
    if (library_load(plugin, &error) && plugin->descriptor->check_options)
        (void)INSTANCE_CALL(&instance, &error, plugin->descriptor->check_options(&instance.services));
    if (error)
        child_send(child, g_variant_new("(^ayu)", error->message, plugin->blamed.line));
}

void offers_check_options(Input *input, Place place, Plugin *plugin)
{
    g_autofree char *ending = NULL;
    g_autoptr(GPtrArray) refusals = child_run(send_options_refusal, plugin, "(ayu)", &ending);
    if (ending) {
        note_crash(input, plugin, ending);
    } else if (refusals->len) {
        const char *refusal;
        uint32_t line;
        g_variant_get(refusals->pdata[0], "(^&ayu)", &refusal, &line);
        input_fault_said(input, (Place){place.file, line ? line : place.line}, refusal);
    }
}
