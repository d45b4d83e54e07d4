/* The plugins that a Host knows: finding their files, and loading lists of them. */
#include "plugin/convert.h"
#include "plugin/host_private.h"
#include "plugin/offers.h"
#include "plugin/options.h"
#include "plugin/paths.h"
#include "plugin/use.h"

#include <stdlib.h>

#define SUFFIX ".so"

static void use_free(void *data)
{
    PluginUse *use = data;
    plugin_use_close(use);
    g_array_unref(use->places);
    g_clear_pointer(&use->layers, g_ptr_array_unref);
    g_free(use->simulated);
    g_clear_pointer(&use->inverses, g_hash_table_unref);
    g_free(use);
}

static void host_free(void *data)
{
    Host *host = data;
    g_ptr_array_unref(host->uses);
    g_ptr_array_unref(host->option_blocks);
    g_ptr_array_unref(host->loaded);
    g_clear_pointer(&host->installed, g_ptr_array_unref);
    g_hash_table_unref(host->uses_by_key);
    g_hash_table_unref(host->links_by_address);
    g_hash_table_unref(host->files);
    g_hash_table_unref(host->known);
    g_free(host);
}

Host *host_new(Input *input)
{
    Host *host = g_new(Host, 1);
    *host = (Host){
        .input = input,
        .known = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .files = g_hash_table_new(NULL, NULL),
        .loaded = g_ptr_array_new(),
        .option_blocks = g_ptr_array_new_with_free_func(g_free),
        .uses = g_ptr_array_new_with_free_func(use_free),
        .uses_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .links_by_address = g_hash_table_new(g_str_hash, g_str_equal),
    };
    return input_own(input, host, host_free);
}

Input *host_input(const Host *host)
{
    return host->input;
}

void host_tolerate_crashes(Host *host)
{
    host->tolerant = true;
}

void host_load_on_demand(Host *host)
{
    host->on_demand = true;
}

void host_set_builtins(Host *host, PluginKind kind, const char *const *names)
{
    host->builtins[kind] = names;
}

const GPtrArray *host_plugins(const Host *host)
{
    return host->loaded;
}

bool host_has_read(const Host *host, const InputFile *file)
{
    return g_hash_table_contains(host->files, file);
}

void host_report_crash(Host *host, Place place, const char *text)
{
    (host->tolerant ? input_warning : input_fault)(host->input, place, "%s", text);
}

const char *host_folder(Host *host, Place place)
{
    g_autofree char *folder = g_path_get_dirname(place.file ? place.file : "");
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    return input_intern(host->input, absolute);
}

static Plugin *plugin_at_path(Host *host, const char *path)
{
    Plugin *plugin = g_hash_table_lookup(host->known, path);
    if (plugin)
        return plugin;
    plugin = g_new0(Plugin, 1);
    path = input_keep(host->input, path);
    plugin->host = host;
    plugin->file = strrchr(path, '/') + 1;
    plugin->info = (PluginInfo){.path = path, .name = plugin->file, .version = "", .usage = ""};
    g_hash_table_insert(host->known, (char *)path, plugin);
    offers_read(host->input, plugin);
    return plugin;
}

/* The path of each installed plugin by its name. An earlier folder hides a later one. */
static GHashTable *installed_paths(void)
{
    GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) folders = paths_plugin_folders();
    for (size_t i = g_strv_length(folders); i-- > 0;) {
        g_autoptr(GDir) folder = g_dir_open(folders[i], 0, NULL);
        for (const char *file; folder && (file = g_dir_read_name(folder));)
            if (g_str_has_suffix(file, SUFFIX))
                g_hash_table_insert(paths, g_strndup(file, strlen(file) - strlen(SUFFIX)),
                                    g_canonicalize_filename(file, folders[i]));
    }
    return paths;
}

const GPtrArray *host_installed(Host *host)
{
    if (!host->installed) {
        g_autoptr(GHashTable) paths = installed_paths();
        g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(paths), (GCompareFunc)strcmp);
        host->installed = g_ptr_array_new();
        for (GList *name = names; name; name = name->next)
            g_ptr_array_add(host->installed, plugin_at_path(host, g_hash_table_lookup(paths, name->data)));
    }
    return host->installed;
}

static Plugin *find_offer(const GPtrArray *plugins, PluginKind kind, const char *name)
{
    for (size_t i = 0; i < plugins->len; i++)
        if (plugin_offer(plugins->pdata[i], kind, name))
            return plugins->pdata[i];
    return NULL;
}

static bool is_path(const char *name)
{
    return strchr(name, '/') || g_str_has_suffix(name, SUFFIX);
}

/* NULL after a fault. */
static Plugin *locate(Host *host, Place place, const char *name)
{
    if (is_path(name)) {
        const char *given = input_path(host->input, place, name);
        char path[PATH_MAX];
        if (realpath(given, path) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return plugin_at_path(host, path);
        input_fault(host->input, place, "plugin '%s': there is no file %s", name, given);
        return NULL;
    }
    g_autoptr(GHashTable) paths = installed_paths();
    const char *path = g_hash_table_lookup(paths, name);
    if (path)
        return plugin_at_path(host, path);
    const char *hint = hint_among_keys(host->input, name, paths);
    input_fault(host->input, place, "plugin '%s' is not installed%s", name,
                hint[0] ? hint : _("; see 'satrun plugin list', or give its path, as in ./NAME.so"));
    return NULL;
}

static void add_to_loaded(Host *host, Place place, Plugin *plugin, const Node *options)
{
    const PluginInfo *info = &plugin->info;
    if (plugin->number) {
        if (options)
            input_fault(host->input, place, "plugin %s is listed twice; give its options once", plugin->file);
        return;
    }
    for (size_t i = 0; i < info->offer_count; i++) {
        const Plugin *other = find_offer(host->loaded, info->offers[i].kind, info->offers[i].name);
        if (other)
            input_fault(host->input, place, "%s '%s' is offered by both %s and %s",
                        PLUGIN_KIND_NAMES[info->offers[i].kind], info->offers[i].name, other->info.path, info->path);
    }
    g_ptr_array_add(host->loaded, plugin);
    plugin->number = host->loaded->len;
    plugin->folder = host_folder(host, place);
    plugin->options = options_from_node(host, place, options);
    if (!info->failure && plugin->options->first && info->usage[0])
        offers_check_options(host->input, place, plugin);
    if (plugin->crashed)
        host_report_crash(host, place, info->failure);
    else if (info->failure)
        input_fault_said(host->input, place, info->failure);
    else if (plugin->options->first && !info->usage[0])
        input_fault(host->input, place, "plugin %s takes no options here, such as '%s'; an adapter's go under its link",
                    info->name, plugin->options->first->key);
}

void host_load(Host *host, Place place, const char *name, const Node *options)
{
    Plugin *plugin = locate(host, place, name);
    if (plugin)
        add_to_loaded(host, place, plugin, options);
}

Cell host_item_name(Host *host, const Node *item, const char *list)
{
    static const char *const keys[] = {"name", "options", NULL};
    if (item->kind != NODE_MAP)
        return (Cell){.input = host->input, .place = item->place, .column = list, .text = item->text};
    node_check_keys(host->input, item, keys);
    return node_cell(host->input, item, "name");
}

void host_load_list(Host *host, const Node *list)
{
    if (node_is_null(list) || !node_expect(host->input, list, "plugins", NODE_LIST))
        return;
    for (size_t i = 0; i < list->count; i++) {
        Cell name = host_item_name(host, list->items[i], "plugins");
        if (cell_require(name))
            host_load(host, name.place, name.text, node_get(list->items[i], "options"));
    }
}

static Plugin *find_on_demand(Host *host, Place place, PluginKind kind, const char **name)
{
    if (is_path(*name)) {
        Plugin *plugin = locate(host, place, *name);
        const PluginOffer *offer = plugin ? plugin_offer(plugin, kind, NULL) : NULL;
        if (offer)
            *name = offer->name;
        return plugin;
    }
    /* Most plugins are named after what they offer, which saves asking them all. */
    g_autoptr(GHashTable) paths = installed_paths();
    const char *path = g_hash_table_lookup(paths, *name);
    Plugin *same_name = path ? plugin_at_path(host, path) : NULL;
    if (same_name && (same_name->info.failure || plugin_offer(same_name, kind, *name)))
        return same_name;
    return find_offer(host_installed(host), kind, *name);
}

Plugin *host_provider(Host *host, Place place, PluginKind kind, const char **name)
{
    Plugin *plugin = find_offer(host->loaded, kind, *name);
    if (plugin || !host->on_demand)
        return plugin;
    plugin = find_on_demand(host, place, kind, name);
    if (plugin)
        add_to_loaded(host, place, plugin, NULL);
    return find_offer(host->loaded, kind, *name);
}
