/* What the files of core/host share. */
#pragma once

#include "plugin/active_plugin.h"
#include "plugin/host.h"

/* How long a plugin may take over loading, or over one call, in a child process. */
enum { PLUGIN_PATIENCE_S = 10 };

typedef struct {
    PluginInfo info; /* first: a PluginInfo is its Plugin */
    Host *host;
    const char *file;
    bool crashed;    /* `info.failure` is a crash, hang or exit, not a refusal */
    uint32_t number; /* for ActivePlugin; 0 unless it is in host_plugins */
    const SatrunOption *options;
    const char *folder;
    /* Only in a process that has loaded it: */
    const SatrunPlugin *descriptor;
    Place blamed; /* of the option in its last reason */
} Plugin;

typedef struct Instance Instance;

struct PluginUse {
    PluginKind kind;
    Plugin *plugin; /* NULL if no healthy plugin offers the name */
    const char *name, *setting, *label, *folder;
    const char *failure, *refusal;
    bool examined;
    GArray *places;
    PluginTraits traits;
    Instance *instance;   /* a conversion's or transform's, once it is open */
    GHashTable *inverses; /* the answers of child processes, by the value's text */
    RuleSetup rule;
    AdapterSetup link;
    const SatrunOption *options;
    PluginUse *group;           /* a link that shares a socket with it, or NULL for the first of such links */
    const char *shared_address; /* one of those sockets */
};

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

/* host.c */

const PluginOffer *plugin_offer(const Plugin *plugin, PluginKind kind, const char *name);
/* The loaded plugin that offers it, or NULL. On demand, `name` may be a plugin's path, and is then replaced. */
Plugin *host_provider(Host *host, Place place, PluginKind kind, const char **name);
/* The absolute folder of a place's file. */
const char *host_folder(Host *host, Place place);
/* A fault or, where crashes are tolerated, a warning. */
void host_report_crash(Host *host, Place place, const char *text);

/* use.c */

void plugin_use_fail(PluginUse *use, const char *failure);
/* The first of the links that share sockets with this one. */
PluginUse *plugin_use_group(PluginUse *use);

/* catalogue.c: each asks the plugin in a child process. */

void catalogue_read(Host *host, Plugin *plugin);
void catalogue_check_options(Host *host, Place place, Plugin *plugin);

/* options.c */

/* NULL gives an empty mapping at `place`. */
const SatrunOption *options_from_node(Host *host, Place place, const Node *node);
Place option_place(const SatrunOption *option);

/* library.c: the only code that loads a plugin into the calling process. */

bool library_load(Plugin *plugin, GError **error);
/* A loaded plugin's SatrunAdapter, SatrunRule, ... by position; NULL after the last. */
const void *library_item(const Plugin *plugin, PluginKind kind, size_t index);
const SatrunAbout *library_about(const void *item, PluginKind kind);
/* Loads the use's plugin, and finds its item. */
const void *library_find(const PluginUse *use, GError **error);

/* child.c */

typedef struct Child Child;
/* Runs `work` in a child process, and returns the GVariants of `type` that it sent. `ending` is NULL if it
 * finished, and otherwise says how it ended. It has PLUGIN_PATIENCE_S from one message to the next. */
GPtrArray *child_run(void (*work)(Child *child, void *context), void *context, const char *type, char **ending);
/* Takes a floating reference. */
void child_send(Child *child, GVariant *message);
bool child_hung(const char *ending);

/* active plugin.c */

extern ActivePlugin *active_plugin_slot;

/* Returns what to give to active_plugin_leave. NULL stands for satrun's own code, as in a callback. */
static inline uint32_t active_plugin_enter(const Plugin *plugin)
{
    uint32_t outer = active_plugin_slot->plugin;
    active_plugin_slot->plugin = plugin ? plugin->number : 0;
    active_plugin_slot->entries++;
    return outer;
}

static inline void active_plugin_leave(uint32_t outer)
{
    active_plugin_slot->plugin = outer;
}

/* adapter.c and rule.c: what the plugin said when it was opened. */

struct Adapter;
struct Rule;
const SatrunLinkTraits *adapter_link_traits(const struct Adapter *adapter, uint32_t satellite);
const SatrunRuleTraits *rule_traits(const struct Rule *rule);

/* convert.c */
bool plugin_use_open(PluginUse *use, GError **error);
void plugin_use_close(PluginUse *use);
