#include "plugin/use.h"

const PluginTraits *plugin_use_traits(const PluginUse *use)
{
    return &use->traits;
}

bool plugin_use_has_layer(const PluginUse *use, const PluginUse *part)
{
    return g_ptr_array_find(use->layers, part, NULL);
}

const char *plugin_use_name(const PluginUse *use)
{
    return use->name;
}

const char *plugin_use_failure(const PluginUse *use)
{
    return use->failure;
}

void plugin_use_fail(PluginUse *use, const char *failure)
{
    static const char *const none[] = {NULL};
    use->failure = failure;
    use->traits = (PluginTraits){.inputs = use->rule.inputs, .input_count = use->rule.input_count, .labels = none};
}

PluginUse *plugin_use_group(PluginUse *use)
{
    while (use->group) {
        if (use->group->group)
            use->group = use->group->group;
        use = use->group;
    }
    return use;
}
