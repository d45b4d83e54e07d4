#include "plugin/library.h"

#include "plugin/active_plugin_private.h"
#include "plugin/use.h"

#include <dlfcn.h>
#include <satrun/layer.h>

enum { MOST_ITEMS = 1000 };

typedef const SatrunPlugin *(*Entry)(uint32_t abi_major, uint32_t abi_minor);

/* `size` is that in ABI 1.0. `required` are the offsets of the functions that an item must have, and end with 0. */
static const struct {
    size_t list, size, about, required[6];
} LAYOUTS[PLUGIN_KINDS] = {
#define LAYOUT(list, Type) offsetof(SatrunPlugin, list), sizeof(Type), offsetof(Type, about)
#define NEEDS(Type, call) offsetof(Type, open), offsetof(Type, close), offsetof(Type, call)
    {offsetof(SatrunPlugin, adapters),
     offsetof(SatrunAdapter, command_changed),
     offsetof(SatrunAdapter, about),
     {NEEDS(SatrunAdapter, add_satellite), offsetof(SatrunAdapter, receive), offsetof(SatrunAdapter, encode)}},
    {LAYOUT(rules, SatrunRule),
     {NEEDS(SatrunRule, begin), offsetof(SatrunRule, sample), offsetof(SatrunRule, describe)}},
    {LAYOUT(conversions, SatrunConversion), {NEEDS(SatrunConversion, convert)}},
    {LAYOUT(transforms, SatrunTransform), {NEEDS(SatrunTransform, apply)}},
    {LAYOUT(layers, SatrunLayer), {NEEDS(SatrunLayer, receive), offsetof(SatrunLayer, wrap)}},
};

static const void *pointer_at(const void *base, size_t offset)
{
    const void *pointer;
    memcpy(&pointer, (const char *)base + offset, sizeof pointer);
    return pointer;
}

static const void *item_of(const SatrunPlugin *descriptor, PluginKind kind, size_t index)
{
    const void *list = LAYOUTS[kind].list < descriptor->struct_size ? pointer_at(descriptor, LAYOUTS[kind].list) : NULL;
    return list ? pointer_at(list, index * sizeof(void *)) : NULL;
}

const void *library_item(const Plugin *plugin, PluginKind kind, size_t index)
{
    return item_of(plugin->descriptor, kind, index);
}

const SatrunAbout *library_about(const void *item, PluginKind kind)
{
    return (const SatrunAbout *)((const char *)item + LAYOUTS[kind].about);
}

static bool is_name(const char *text)
{
    return text && text[0] && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_")];
}

static bool check_item(const SatrunPlugin *descriptor, PluginKind kind, size_t index, GError **error)
{
    const void *item = item_of(descriptor, kind, index);
    const char *kind_name = PLUGIN_KIND_NAMES[kind];
    if (index == MOST_ITEMS)
        return fail(error, "has a list of %ss that does not end with NULL", kind_name);
    if (*(const uint32_t *)item < LAYOUTS[kind].size)
        return fail(error, "gives %s %zu a struct_size that is too small", kind_name, index + 1);
    const char *name = library_about(item, kind)->name;
    if (!is_name(name))
        return fail(error, "gives %s %zu no name made of letters, digits, - and _", kind_name, index + 1);
    for (const size_t *offset = LAYOUTS[kind].required; *offset; offset++)
        if (!pointer_at(item, *offset))
            return fail(error, "leaves out a function that %s '%s' must have", kind_name, name);
    for (size_t earlier = 0; earlier < index; earlier++)
        if (g_ascii_strcasecmp(name, library_about(item_of(descriptor, kind, earlier), kind)->name) == 0)
            return fail(error, "offers %s '%s' twice", kind_name, name);
    return true;
}

static bool check_descriptor(const SatrunPlugin *descriptor, GError **error)
{
    if (!descriptor)
        return fail(error, "refuses this satrun's plugin ABI %d.%d", SATRUN_ABI_MAJOR, SATRUN_ABI_MINOR);
    if (descriptor->abi_major != SATRUN_ABI_MAJOR || descriptor->abi_minor > SATRUN_ABI_MINOR)
        return fail(error, "was built for plugin ABI %u.%u, but this satrun has %d.%d; build it with this satrun's SDK",
                    descriptor->abi_major, descriptor->abi_minor, SATRUN_ABI_MAJOR, SATRUN_ABI_MINOR);
    if (descriptor->struct_size < offsetof(SatrunPlugin, layers))
        return fail(error, "has a struct_size that is too small; start its descriptor with SATRUN_PLUGIN_HEAD");
    if (!is_name(descriptor->name) || !descriptor->version)
        return fail(error, "lacks a version, or a name made of letters, digits, - and _");
    size_t total = 0;
    for (PluginKind kind = 0; kind < PLUGIN_KINDS; kind++)
        for (size_t i = 0; item_of(descriptor, kind, i); i++, total++)
            if (!check_item(descriptor, kind, i, error))
                return false;
    return total > 0 || fail(error, "offers no adapter, layer, rule, conversion or transform");
}

static const SatrunPlugin *open_library(const char *path, GError **error)
{
    /* It stays loaded: other code may hold its pointers until the process ends. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *why = dlerror();
        fail(error, "cannot be loaded: %s; check that it is a plugin for this machine, and its libraries with ldd",
             g_str_has_prefix(why, path) && why[strlen(path)] == ':' ? why + strlen(path) + 2 : why);
        return NULL;
    }
    Entry entry = (Entry)dlsym(library, "satrun_plugin_entry");
    if (!entry) {
        fail(error, "is no satrun plugin: it does not export satrun_plugin_entry");
        return NULL;
    }
    const SatrunPlugin *descriptor = entry(SATRUN_ABI_MAJOR, SATRUN_ABI_MINOR);
    return check_descriptor(descriptor, error) ? descriptor : NULL;
}

bool library_load(Plugin *plugin, GError **error)
{
    if (!plugin->descriptor) {
        uint32_t outer = active_plugin_enter(plugin);
        plugin->descriptor = open_library(plugin->info.path, error);
        active_plugin_leave(outer);
    }
    return plugin->descriptor != NULL;
}

const void *library_find(const PluginUse *use, GError **error)
{
    if (use->failure) {
        fail(error, "%s", use->failure);
        return NULL;
    }
    if (!library_load(use->plugin, error)) {
        g_prefix_error(error, "plugin %s ", use->plugin->info.path);
        return NULL;
    }
    const void *item;
    for (size_t i = 0; (item = library_item(use->plugin, use->kind, i)); i++)
        if (strcmp(library_about(item, use->kind)->name, use->name) == 0)
            return item;
    fail(error, "plugin %s has changed, and no longer offers %s", use->plugin->info.path, use->label);
    return NULL;
}
