#include "campaign/campaign.h"

#include "campaign/campaign_defaults.h"
#include "campaign/encoding.h"
#include "campaign/equipment.h"
#include "campaign/link_ties.h"
#include "campaign/links_read.h"
#include "campaign/own_bytes.h"
#include "campaign/polls.h"
#include "input/text.h"

#include <string.h>

static const char *const CAMPAIGN_KEYS[] = {"plugins",  "encoding",   "hold_s",    "floor",
                                            "defaults", "satellites", "equipment", NULL};
static const char *const SATELLITE_KEYS[] = {"id",    "commands", "arguments", "telemetry", "limits",
                                             "links", "vars",     "serial",    "equipment", NULL};
static const char *const EQUIPMENT_KEYS[] = {"id",    "commands", "arguments",       "telemetry", "limits",
                                             "links", "serial",   "calibration_due", NULL};

typedef struct {
    Input *input;
    Campaign *campaign;
    GHashTable *command_files, *telemetry_files, *limits_files; /* by path; NULL where unreadable */
    LinkReader links;
    const Node **nodes; /* of each of the campaign's satellites, with the defaults */
} Loader;

/* NULL if the key is absent. */
static const char *path_in(Cell cell)
{
    return cell_given(cell) ? input_path(cell.input, cell.place, cell.text) : NULL;
}

static const Commands *load_commands(Loader *loader, const Node *node, const char *id)
{
    Cell commands = node_cell(loader->input, node, "commands");
    const char *path = path_in(commands), *arguments = path_in(node_cell(loader->input, node, "arguments"));
    if (!cell_require(commands))
        return NULL;
    g_autofree char *both = g_strjoin("\n", path, arguments, NULL);
    void *files = NULL;
    if (!g_hash_table_lookup_extended(loader->command_files, both, NULL, &files)) {
        const Campaign *campaign = loader->campaign;
        files = command_files_load(loader->input, commands.place, path, arguments, campaign->roster, campaign->host);
        g_hash_table_insert(loader->command_files, (char *)input_keep(loader->input, both), files);
    }
    return command_files_for(files, id);
}

static const Telemetry *load_telemetry(Loader *loader, Cell cell, const char *id)
{
    const char *path = path_in(cell);
    if (!cell_require(cell))
        return NULL;
    void *file = NULL;
    if (!g_hash_table_lookup_extended(loader->telemetry_files, path, NULL, &file)) {
        file = telemetry_load(loader->input, cell.place, path, loader->campaign->roster, loader->campaign->host);
        g_hash_table_insert(loader->telemetry_files, (char *)path, file);
    }
    return telemetry_for(file, id);
}

static const Limits *load_limits(Loader *loader, Cell cell, const Satellite *satellite)
{
    const char *path = path_in(cell);
    void *file = NULL;
    if (path && !g_hash_table_lookup_extended(loader->limits_files, path, NULL, &file)) {
        file = limits_load(loader->input, cell.place, path, loader->campaign->roster);
        g_hash_table_insert(loader->limits_files, (char *)path, file);
    }
    return limits_for(file, satellite->id, satellite->telemetry);
}

/* The id, or NULL after a fault. */
static const char *add_to_roster(Loader *loader, const Node *node, const char *list)
{
    if (!node_expect(loader->input, node, list, NODE_MAP))
        return NULL;
    Cell id = node_cell(loader->input, node, "id");
    if (!cell_require(id))
        return NULL;
    id.text = name_keep(loader->input, id.text);
    g_autofree char *safe = text_safe(id.text);
    if (strchr(id.text, '|') || !g_str_equal(safe, id.text))
        cell_fault(id, "an id cannot hold | or a control character");
    else if (!roster_add(loader->campaign->roster, id.text))
        cell_fault(id, g_str_equal(list, "equipment") ? N_("another satellite or piece of equipment has that id")
                                                      : N_("another satellite has that id"));
    else
        return id.text;
    return NULL;
}

/* `node` is `own` with the defaults. One that --only leaves out still sends telemetry, so its addresses are checked. */
static void read_satellite(Loader *loader, const Node *node, const Node *own, Satellite satellite, bool is_wanted)
{
    Campaign *campaign = loader->campaign;
    node_check_keys(loader->input, node, satellite.is_equipment ? EQUIPMENT_KEYS : SATELLITE_KEYS);
    Cell serial = node_cell(loader->input, node, "serial");
    const Node *vars = node_get(node, "vars");
    if (strchr(serial.text, '$'))
        cell_fault(serial, "its $ names none of the satellite's vars");
    satellite.index = campaign->satellite_count;
    satellite.place = node->place;
    satellite.serial = cell_given(serial) ? name_keep(loader->input, serial.text) : NULL;
    satellite.vars = vars && vars->kind == NODE_MAP ? vars : NULL;
    satellite.calibration_due = equipment_read_date(node_cell(loader->input, node, "calibration_due"));
    links_read(&loader->links, node, own, &satellite);
    if (!is_wanted)
        return;

    satellite.commands = load_commands(loader, node, satellite.id);
    satellite.telemetry = load_telemetry(loader, node_cell(loader->input, node, "telemetry"), satellite.id);
    loader->nodes[campaign->satellite_count] = node;
    campaign->satellites[campaign->satellite_count++] = satellite;
    campaign->equipment_count += satellite.is_equipment;
}

static bool is_wanted(const Loader *loader, const Satellite *satellite, char **only)
{
    const Campaign *campaign = loader->campaign;
    if (!only || !*only || g_strv_contains((const char *const *)only, satellite->id))
        return true;
    for (size_t i = 0; satellite->is_equipment && i < campaign->satellite_count - campaign->equipment_count; i++)
        if (equipment_is_mapped(node_get(loader->nodes[i], "equipment"), satellite->id))
            return true;
    return false;
}

/* A satellite's limits may name its equipment's parameters. */
static void finish_satellites(Loader *loader)
{
    Campaign *campaign = loader->campaign;
    Joiner *joiner = joiner_new(loader->input);
    for (size_t i = 0; i < campaign->satellite_count; i++) {
        Satellite *satellite = &campaign->satellites[i];
        if (!satellite->is_equipment)
            equipment_attach(loader->input, joiner, campaign, satellite, node_get(loader->nodes[i], "equipment"));
        satellite->limits = load_limits(loader, node_cell(loader->input, loader->nodes[i], "limits"), satellite);
    }
    equipment_list_users(loader->input, campaign);
}

/* `equipment` may be NULL. The defaults are not for it. */
static void read_satellites(Loader *loader, const Node *list, const Node *equipment, Defaults *defaults, char **only)
{
    Campaign *campaign = loader->campaign;
    size_t count = list->count + (equipment ? equipment->count : 0);
    g_autofree const char **ids = g_new(const char *, count);
    g_autofree const Node **nodes = g_new0(const Node *, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = i < list->count ? add_to_roster(loader, list->items[i], "satellites")
                                 : add_to_roster(loader, equipment->items[i - list->count], "equipment");
    for (char **id = only; id && *id; id++)
        roster_require(campaign->roster, (Cell){loader->input, {campaign->path, 0}, "--only", *id, false});

    loader->nodes = nodes;
    campaign->satellites = input_own(loader->input, g_new0(Satellite, count), g_free);
    campaign->listed_count = list->count;
    for (size_t i = 0; i < count; i++) {
        Satellite satellite = {.id = ids[i], .is_equipment = i >= list->count};
        if (!satellite.id)
            continue;
        const Node *own = satellite.is_equipment ? equipment->items[i - list->count] : list->items[i];
        defaults->defaults = satellite.is_equipment ? NULL : defaults->defaults;
        const Node *node = defaults_apply(defaults, own);
        if (!node)
            break;
        read_satellite(loader, node, own, satellite, is_wanted(loader, &satellite, only));
    }
    finish_satellites(loader);
    loader->nodes = NULL;
}

static const Node *read_defaults(Input *input, const Node *root)
{
    const Node *defaults = node_get(root, "defaults");
    if (node_is_null(defaults) || !node_expect(input, defaults, "defaults", NODE_MAP))
        return NULL;
    if (node_get(defaults, "id"))
        cell_fault(node_cell(input, defaults, "id"), "each satellite needs its own, so it cannot be a default");
    return defaults;
}

static const Node *read_satellite_list(Input *input, const Node *root)
{
    const Node *list = node_get(root, "satellites");
    if (!node_is_null(list) && !node_expect(input, list, "satellites", NODE_LIST))
        return NULL;
    if (list && list->count >= 1 && list->count <= CAMPAIGN_MAX_SATELLITES)
        return list;
    input_fault(input, list ? list->place : root->place, "satellites: a list of 1 to %d is needed",
                CAMPAIGN_MAX_SATELLITES);
    return NULL;
}

static const Node *read_equipment_list(Input *input, const Node *root)
{
    const Node *list = node_get(root, "equipment");
    if (node_is_null(list) || !node_expect(input, list, "equipment", NODE_LIST))
        return NULL;
    if (list->count <= CAMPAIGN_MAX_EQUIPMENT)
        return list;
    input_fault(input, list->place, "equipment: a list of at most %d is needed", CAMPAIGN_MAX_EQUIPMENT);
    return NULL;
}

static const char **read_floor(Input *input, const Node *list)
{
    if (node_is_null(list) || !node_expect(input, list, "floor", NODE_LIST) || !list->count)
        return NULL;
    const char **names = input_own(input, g_new0(const char *, list->count + 1), g_free);
    for (size_t i = 0; i < list->count; i++) {
        node_expect(input, list->items[i], _("a name in floor"), NODE_SCALAR);
        names[i] = name_keep(input, list->items[i]->text);
    }
    return names;
}

Campaign *campaign_load(Input *input, const char *path, const CampaignOptions *options)
{
    CampaignOptions chosen = options ? *options : (CampaignOptions){0};
    const Node *root = node_load(input, NOWHERE, path);
    if (!root || !node_expect(input, root, _("the campaign"), NODE_MAP))
        return NULL;
    node_check_keys(input, root, CAMPAIGN_KEYS);
    campaign_set_encoding(input, root, chosen.encoding);

    Host *host = host_new(input);
    if (chosen.tolerate_crashes)
        host_tolerate_crashes(host);
    const Node *plugins = node_get(root, "plugins");
    host_load_list(host, node_is_null(plugins) ? NULL : plugins);

    Defaults defaults = {.input = input, .defaults = read_defaults(input, root)};
    const Node *list = read_satellite_list(input, root);
    if (!list)
        return NULL;
    Campaign *campaign = input_own(input, g_new0(Campaign, 1), g_free);
    *campaign = (Campaign){.path = input_intern(input, path), .host = host, .roster = roster_new(input)};
    campaign->settings = input_own(input, g_strdupv(chosen.settings), (GDestroyNotify)g_strfreev);
    campaign->inputs_may_be_open = chosen.inputs_may_be_open;
    campaign->floor = read_floor(input, node_get(root, "floor"));
    campaign->hold = 300 * NANOS_PER_SECOND;
    cell_positive_seconds(node_cell(input, root, "hold_s"), &campaign->hold);
    g_autoptr(GHashTable) command_files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) telemetry_files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) limits_files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) listeners = g_hash_table_new(g_direct_hash, g_direct_equal);
    g_autoptr(GHashTable) addresses = g_hash_table_new(g_str_hash, g_str_equal);
    Loader loader = {input, campaign, command_files, telemetry_files, limits_files, {input, host, listeners, addresses},
                     NULL};
    read_satellites(&loader, list, read_equipment_list(input, root), &defaults, chosen.only);
    return campaign;
}

void campaign_options_clear(CampaignOptions *options)
{
    g_clear_pointer(&options->only, g_strfreev);
    g_clear_pointer(&options->encoding, g_free);
    g_clear_pointer(&options->settings, g_strfreev);
}

static void note_padding(Input *input, Commands *commands, Padding padding)
{
    size_t count = commands->padding_count;
    for (size_t i = 0; i < count; i++) {
        const Padding *known = &commands->paddings[i];
        if (known->size == padding.size && known->byte == padding.byte && known->to_multiple == padding.to_multiple)
            return;
    }
    if (!padding.size)
        return;
    Padding *paddings = input_own(input, g_new(Padding, count + 1), g_free);
    for (size_t i = 0; i <= count; i++)
        paddings[i] = i < count ? commands->paddings[i] : padding;
    commands->paddings = paddings;
    commands->padding_count++;
}

void campaign_verify(const Campaign *campaign)
{
    for (size_t i = 0; i < campaign->satellite_count; i++)
        own_bytes_offer(&campaign->satellites[i]);
    host_verify(campaign->host);
    for (size_t i = 0; i < campaign->satellite_count; i++) {
        const Satellite *satellite = &campaign->satellites[i];
        for (size_t link = 0; satellite->commands && link < satellite->link_count; link++) {
            Commands *commands = (Commands *)commands_for_name(satellite->commands, satellite->links[link].name);
            const PluginUse *adapter = satellite->links[link].adapter;
            const PluginTraits *traits = adapter ? plugin_use_traits(adapter) : &(PluginTraits){0};
            commands->own_bytes |= traits->own_bytes;
            own_bytes_check(host_input(campaign->host), commands, satellite->links[link].name, traits->own_bytes);
            commands->ids_stay_behind |= satellite->links[link].asks = traits->asks;
            commands->are_space_packets |= link_has_space_packets(&satellite->links[link]);
            note_padding(host_input(campaign->host), commands, traits->padding);
        }
    }
    link_ties_check(campaign);
    for (size_t i = 0; i < campaign->satellite_count; i++)
        polls_read(host_input(campaign->host), &campaign->satellites[i]);
    equipment_copy_links(campaign);
}

char *campaign_describe_size(const Campaign *campaign)
{
    size_t pieces = campaign->equipment_count, satellites = campaign->satellite_count - pieces;
    g_autofree char *fleet =
        g_strdup_printf(translate_counted("%zu satellite", "%zu satellites", satellites), satellites);
    return pieces ? g_strdup_printf(
                        translate_counted("%s and %zu piece of equipment", "%s and %zu pieces of equipment", pieces),
                        fleet, pieces)
                  : g_steal_pointer(&fleet);
}

const Satellite *campaign_find(const Campaign *campaign, const char *id)
{
    for (size_t i = 0; i < campaign->satellite_count; i++)
        if (g_str_equal(campaign->satellites[i].id, id))
            return &campaign->satellites[i];
    return NULL;
}

int satellite_find_link(const Satellite *satellite, const char *name)
{
    for (size_t i = 0; i < satellite->link_count; i++)
        if (g_str_equal(satellite->links[i].name, name))
            return (int)i;
    return -1;
}
