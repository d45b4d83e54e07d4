#include "plugin/plugin.h"

const char *const PLUGIN_KIND_NAMES[PLUGIN_KINDS + 1] = {"adapter", "rule", "conversion", "transform", "layer", NULL};

const PluginOffer *plugin_offer(const Plugin *plugin, PluginKind kind, const char *name)
{
    const PluginOffer *offers = plugin->info.offers;
    for (size_t i = 0; i < plugin->info.offer_count; i++)
        if (offers[i].kind == kind && (!name || g_ascii_strcasecmp(offers[i].name, name) == 0))
            return &offers[i];
    return NULL;
}
