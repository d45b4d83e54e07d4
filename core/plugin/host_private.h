/* The inside of a Host. */
#pragma once

#include "plugin/plugin.h"

struct Host {
    Input *input;
    bool tolerant, on_demand;
    GHashTable *known; /* Plugin by path */
    GPtrArray *loaded, *installed, *uses;
    GPtrArray *option_blocks; /* not the Input's, as they must outlive the instances */
    GHashTable *uses_by_key, *links_by_address;
    GHashTable *files; /* each InputFile that a plugin has read */
    const char *const *builtins[PLUGIN_KINDS];
};

/* The loaded plugin that offers it, or NULL. On demand, `name` may be a plugin's path, and is then replaced. */
Plugin *host_provider(Host *host, Place place, PluginKind kind, const char **name);
/* The absolute folder of a place's file. */
const char *host_folder(Host *host, Place place);
/* A fault or, where crashes are tolerated, a warning. */
void host_report_crash(Host *host, Place place, const char *text);
/* The name in an item of `plugins` or `layers`, which is a name or {name: ..., options: {...}}. */
Cell host_item_name(Host *host, const Node *item, const char *list);
