/* Registers what users' files ask of plugins. */
#include "plugin/host_private.h"
#include "plugin/options.h"
#include "plugin/use.h"

#include <satrun/layer.h>

enum { LONGEST_SHOWN_SETTING = 80, MOST_LAYERS = 8 };

static const char *nearest_name(Host *host, PluginKind kind, const char *name)
{
    Hint hint = hint_start(host->input, name);
    for (const char *const *builtin = host->builtins[kind]; builtin && *builtin; builtin++)
        hint_offer(&hint, *builtin);
    const GPtrArray *plugins = host_installed(host);
    for (size_t i = 0; i < host->loaded->len + plugins->len; i++) {
        const PluginInfo *info = i < host->loaded->len ? host->loaded->pdata[i] : plugins->pdata[i - host->loaded->len];
        for (size_t k = 0; k < info->offer_count; k++)
            if (info->offers[k].kind == kind)
                hint_offer(&hint, info->offers[k].name);
    }
    return hint_text(&hint);
}

static void report_unknown(Host *host, Place place, PluginKind kind, const char *name)
{
    const char *word = kind == PLUGIN_RULE ? "method" : PLUGIN_KIND_NAMES[kind];
    const GPtrArray *installed = host_installed(host);
    for (size_t i = 0; i < installed->len; i++) {
        const Plugin *plugin = installed->pdata[i];
        if (plugin_offer(plugin, kind, name)) {
            input_fault(host->input, place, "unknown %s '%s'; add '%.*s' to the campaign's plugins", word, name,
                        (int)(strrchr(plugin->file, '.') - plugin->file), plugin->file);
            return;
        }
    }
    g_autofree char *choices =
        host->builtins[kind] && kind == PLUGIN_RULE ? g_strjoinv(", ", (char **)host->builtins[kind]) : NULL;
    const char *hint = nearest_name(host, kind, name);
    if (choices)
        input_fault(host->input, place, "unknown %s '%s'%s%s The choices are %s, or a plugin's rule", word, name, hint,
                    *hint ? "" : ".", choices);
    else
        input_fault(host->input, place, "unknown %s '%s'%s", word, name, hint);
}

/* The failure of a plugin that might have offered a name that nobody offers. */
static const char *tolerated_failure(const Host *host)
{
    for (size_t i = 0; host->tolerant && i < host->loaded->len; i++) {
        const Plugin *plugin = host->loaded->pdata[i];
        if (plugin->crashed)
            return plugin->info.failure;
    }
    return NULL;
}

static const char *make_label(Input *input, PluginKind kind, const char *name, const char *setting)
{
    /* Users paste keys into the settings of transforms. */
    setting = kind == PLUGIN_TRANSFORM ? "" : setting;
    bool cut = g_utf8_strlen(setting, -1) > LONGEST_SHOWN_SETTING;
    g_autofree char *shown = cut ? g_utf8_substring(setting, 0, LONGEST_SHOWN_SETTING) : g_strdup(setting);
    const char *open = !setting[0] ? "" : kind == PLUGIN_RULE ? "' with value '" : "(";
    const char *close = !setting[0] || kind == PLUGIN_RULE ? "" : ")";
    char *label = g_strconcat(PLUGIN_KIND_NAMES[kind], " '", name, open, shown, cut ? "..." : "", close, "'", NULL);
    return input_own(input, label, g_free);
}

static PluginUse *use_new(Host *host, Place place, PluginKind kind, const char *name, const char *setting)
{
    Plugin *plugin = host_provider(host, place, kind, &name);
    const char *failure = plugin ? NULL : tolerated_failure(host);
    if (!plugin && !failure) {
        report_unknown(host, place, kind, name);
        return NULL;
    }
    PluginUse *use = g_new(PluginUse, 1);
    name = plugin ? plugin_offer(plugin, kind, name)->name : input_keep(host->input, name);
    *use = (PluginUse){
        .kind = kind,
        .plugin = plugin,
        .name = name,
        .setting = input_keep(host->input, setting),
        .label = make_label(host->input, kind, name, setting),
        .folder = host_folder(host, place),
        .examined = !plugin,
        .places = g_array_new(FALSE, FALSE, sizeof(Place)),
    };
    if (failure)
        use->failure = input_own(host->input, g_strdup_printf(N_("%s is missing: %s"), use->label, failure), g_free);
    g_array_append_val(use->places, place);
    g_ptr_array_add(host->uses, use);
    return use;
}

static void append_names(GString *key, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(key, "%zu:%s", strlen(names[i]), names[i]);
    g_string_append_c(key, '/');
}

static const char *const *keep_names(Input *input, const char *const *names, size_t count)
{
    const char **kept = input_own(input, g_new0(const char *, count + 1), g_free);
    for (size_t i = 0; i < count; i++)
        kept[i] = input_intern(input, names[i]);
    return kept;
}

static PluginUse *use_shared(Host *host, Place place, PluginKind kind, const char *name, RuleSetup setup)
{
    /* The file counts, because a setting may name another file beside it. */
    const char *parts[] = {PLUGIN_KIND_NAMES[kind], name, setup.setting ? setup.setting : "",
                           place.file ? place.file : ""};
    g_autoptr(GString) key = g_string_new(NULL);
    append_names(key, parts, G_N_ELEMENTS(parts));
    append_names(key, setup.inputs, setup.input_count);
    append_names(key, setup.arguments, setup.argument_count);
    PluginUse *use = g_hash_table_lookup(host->uses_by_key, key->str);
    if (use) {
        if (!use->examined) /* after that, no message needs them */
            g_array_append_val(use->places, place);
        if (use->refusal)
            input_fault_said(host->input, place, use->refusal);
    } else if ((use = use_new(host, place, kind, name, parts[2]))) {
        use->rule =
            (RuleSetup){use->setting, keep_names(host->input, setup.inputs, setup.input_count), setup.input_count,
                        keep_names(host->input, setup.arguments, setup.argument_count), setup.argument_count};
        if (use->failure)
            plugin_use_fail(use, use->failure);
        g_hash_table_insert(host->uses_by_key, g_strdup(key->str), use);
    }
    return use;
}

PluginUse *host_use_rule(Host *host, Place place, const char *name, RuleSetup setup)
{
    return use_shared(host, place, PLUGIN_RULE, name, setup);
}

PluginUse *host_use_conversion(Host *host, Place place, const char *name, const char *setting)
{
    return use_shared(host, place, PLUGIN_CONVERSION, name, (RuleSetup){.setting = setting});
}

PluginUse *host_use_transform(Host *host, Place place, const char *name, const char *setting)
{
    return use_shared(host, place, PLUGIN_TRANSFORM, name, (RuleSetup){.setting = setting});
}

static bool have_equal_layers(const PluginUse *one, const PluginUse *other)
{
    bool equal = one->layers->len == other->layers->len;
    for (guint i = 0; equal && i < one->layers->len; i++) {
        const PluginUse *own = one->layers->pdata[i], *theirs = other->layers->pdata[i];
        equal = g_str_equal(own->name, theirs->name) && options_equal(own->options, theirs->options);
    }
    return equal;
}

/* Returns the address as the Host keeps it. */
static const char *claim_address(Host *host, Place place, PluginUse *use, const char *address)
{
    if (!address)
        return NULL;
    address = input_intern(host->input, address);
    PluginUse *first = g_hash_table_lookup(host->links_by_address, address);
    if (!first) {
        g_hash_table_insert(host->links_by_address, (char *)address, use);
    } else if (strcmp(first->name, use->name) != 0) {
        input_fault(host->input, place, "%s cannot share %s with %s on line %u", use->label, address, first->label,
                    g_array_index(first->places, Place, 0).line);
    } else if (!have_equal_layers(first, use)) {
        input_fault(host->input, place,
                    "layers: this link shares %s with the one on line %u, so both need the same layers and options",
                    address, g_array_index(first->places, Place, 0).line);
    } else if (plugin_use_group(first) != plugin_use_group(use)) {
        plugin_use_group(use)->group = plugin_use_group(first);
        use->shared_address = first->shared_address = address;
    }
    return address;
}

/* False after a fault. */
static bool use_layers(Host *host, const Node *list, GPtrArray *layers)
{
    if (node_is_null(list))
        return true;
    if (!node_expect(host->input, list, "layers", NODE_LIST))
        return false;
    if (list->count > MOST_LAYERS)
        input_fault(host->input, list->place, "layers: a link can have at most %d", MOST_LAYERS);
    for (size_t i = 0; i < MIN(list->count, MOST_LAYERS); i++) {
        Cell name = host_item_name(host, list->items[i], "layers");
        PluginUse *layer = cell_require(name) ? use_new(host, name.place, PLUGIN_LAYER, name.text, "") : NULL;
        if (!layer)
            continue;
        layer->options = options_from_node(host, name.place, node_get(list->items[i], "options"));
        layer->simulated = g_malloc0(SATRUN_SIMULATED_BYTES);
        g_ptr_array_add(layers, layer);
    }
    return layers->len == list->count;
}

void plugin_use_set_checksum_bytes(PluginUse *adapter, uint64_t bytes)
{
    adapter->checksum_bytes = bytes;
}

PluginUse *host_use_adapter(Host *host, Place place, const char *name, AdapterSetup setup)
{
    g_autoptr(GPtrArray) layers = g_ptr_array_new();
    bool has_layers = use_layers(host, setup.layers, layers);
    PluginUse *use = use_new(host, place, PLUGIN_ADAPTER, name, "");
    if (!use)
        return NULL;
    use->layers = g_steal_pointer(&layers);
    use->examined |= !has_layers; /* without them, the adapter might be blamed wrongly */
    use->options = options_from_node(host, place, setup.options);
    use->link = setup;
    use->link.command_address = claim_address(host, place, use, setup.command_address);
    use->link.telemetry_address = claim_address(host, place, use, setup.telemetry_address);
    for (guint i = 0; i < use->layers->len; i++)
        ((PluginUse *)use->layers->pdata[i])->link = use->link;
    return use;
}
