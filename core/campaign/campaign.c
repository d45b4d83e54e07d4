#include "campaign/campaign.h"

#include "campaign/campaign_defaults.h"
#include "campaign/equipment.h"
#include "campaign/link_ties.h"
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
static const char *const LINK_KEYS[] = {"adapter", "command", "telemetry", "from", "stale_after_s",
                                        "lag_s",   "options", "layers",    "poll", NULL};

typedef struct {
    Input *input;
    Campaign *campaign;
    GHashTable *command_files, *telemetry_files, *limits_files; /* by path; NULL where unreadable */
    GHashTable *listeners;                                      /* the first Link on each UDP port */
    GHashTable *addresses;                                      /* the first Endpoint with each text */
    const Node **nodes; /* of each of the campaign's satellites, with the defaults */
} Loader;

static bool is_null(const Node *node)
{
    return !node || (node->kind == NODE_SCALAR && !node->text[0]);
}

/* In the form that the cells of CSV files have. A path stays as it is written. */
static const char *keep_name(Input *input, const char *name)
{
    g_autofree char *composed = text_compose(name);
    return input_intern(input, composed);
}

static void read_positive_time(Cell cell, Nanos *time)
{
    if (cell_seconds(cell, time) && *time == 0)
        cell_fault(cell, "must be more than 0");
}

/* The host sees to links with equal addresses. One on every address would also hear, or lose, another's packets. */
static void check_listener(Loader *loader, const Link *link)
{
    if (link->telemetry.transport != TRANSPORT_UDP || endpoints_are_one_udp(&link->command, &link->telemetry))
        return;
    const Link *first = g_hash_table_lookup(loader->listeners, GUINT_TO_POINTER(link->telemetry.port));
    if (!first)
        g_hash_table_insert(loader->listeners, GUINT_TO_POINTER(link->telemetry.port), (Link *)link);
    else if (!g_str_equal(first->telemetry.host, link->telemetry.host) &&
             (endpoint_is_every_address(&first->telemetry) || endpoint_is_every_address(&link->telemetry)))
        input_fault(loader->input, link->place,
                    "telemetry '%s': overlaps '%s' on line %u; write one address for both, or use another port",
                    link->telemetry.text, first->telemetry.text, first->place.line);
}

/* Equal addresses get one socket or port, which can be set up in only one way. */
static void check_settings(Loader *loader, const Link *link, const Endpoint *endpoint)
{
    if (endpoint->transport == TRANSPORT_NONE)
        return;
    const Endpoint *first = g_hash_table_lookup(loader->addresses, endpoint->text);
    if (!first)
        g_hash_table_insert(loader->addresses, (char *)endpoint->text, (Endpoint *)endpoint);
    else if (g_strcmp0(first->interface, endpoint->interface) != 0)
        input_fault(loader->input, link->place,
                    "interface '%s': another link has %s with %s; give both the same, or use another port",
                    endpoint->interface ? endpoint->interface : "", endpoint->text,
                    first->interface ? first->interface : "none");
    else if (g_strcmp0(first->caller, endpoint->caller) != 0)
        input_fault(loader->input, link->place,
                    "link '%s': another link has %s with another 'from'; give both the same", link->name,
                    endpoint->text);
    else if (memcmp(&first->line, &endpoint->line, sizeof first->line) != 0)
        input_fault(loader->input, link->place,
                    "link '%s': %s is also written with another baud, parity, stop_bits or flow; give both the same",
                    link->name, endpoint->text);
}

static bool is_loopback(const char *host)
{
    return g_hostname_is_ip_address(host) && (g_str_has_prefix(host, "127.") || g_str_equal(host, "::1"));
}

/* Whoever connects gets the commands and gives the evidence, so not just any host of a network may. */
static void set_caller(Cell address, Cell from, const Link *link, Endpoint *endpoint)
{
    if (endpoint->transport != TRANSPORT_TCP_LISTEN)
        return;
    endpoint->caller = link->from;
    if (!cell_given(from) && !is_loopback(endpoint->host))
        cell_fault(address, "any host could connect here; give the link 'from', with the front end's IP address");
}

static void read_link(Loader *loader, const Node *node, Link *link)
{
    Input *input = loader->input;
    link->stale_after = 10 * NANOS_PER_SECOND;
    link->lag = 2 * NANOS_PER_SECOND;
    if (!node_expect(input, node, link->name, NODE_MAP))
        return;
    node_check_keys(input, node, LINK_KEYS);
    read_positive_time(node_cell(input, node, "stale_after_s"), &link->stale_after);
    cell_seconds(node_cell(input, node, "lag_s"), &link->lag);

    Cell command = node_cell(input, node, "command"), telemetry = node_cell(input, node, "telemetry");
    endpoint_read(command, false, &link->command);
    endpoint_read(telemetry, g_strcmp0(command.text, telemetry.text) != 0, &link->telemetry);
    if (!cell_given(command) && !cell_given(telemetry))
        input_fault(input, link->place, "link '%s': needs a command address, a telemetry address or both", link->name);
    Cell from = node_cell(input, node, "from");
    if (cell_given(from) && link->telemetry.transport != TRANSPORT_UDP &&
        link->telemetry.transport != TRANSPORT_TCP_LISTEN && link->command.transport != TRANSPORT_TCP_LISTEN)
        cell_fault(from, "is for a link with udp:// telemetry or a tcp-listen:// address");
    else if (cell_given(from))
        link->from = endpoint_read_sender(from);
    set_caller(command, from, link, &link->command);
    set_caller(telemetry, from, link, &link->telemetry);
    check_listener(loader, link);
    check_settings(loader, link, &link->command);
    check_settings(loader, link, &link->telemetry);

    link->has_layers = !is_null(node_get(node, "layers"));
    link->poll_node = is_null(node_get(node, "poll")) ? NULL : node_get(node, "poll");
    Cell adapter = node_cell(input, node, "adapter");
    const Node *options = node_get(node, "options");
    AdapterSetup setup = {
        is_null(options) ? NULL : options, link->command.text, link->telemetry.text, link->stale_after, link->lag,
        node_get(node, "layers")};
    bool has_usable_options = !setup.options || node_expect(input, options, "options", NODE_MAP);
    if (cell_require(adapter) && has_usable_options && (link->command.text || link->telemetry.text))
        link->adapter = host_use_adapter(loader->campaign->host, link->place, adapter.text, setup);
}

/* `own` is the satellite as it is written, without the defaults. */
static void read_links(Loader *loader, const Node *node, const Node *own, Satellite *satellite)
{
    const Node *links = node_get(node, "links"), *own_links = node_get(own, "links");
    if (!is_null(links) && !node_expect(loader->input, links, "links", NODE_MAP))
        return;
    satellite->links = input_own(loader->input, g_new0(Link, links ? links->count : 0), g_free);
    for (size_t i = 0; links && i < MIN(links->count, SATELLITE_MAX_LINKS); i++) {
        /* This is how a satellite goes without one of the default links. */
        if (is_null(links->items[i]))
            continue;
        Link *link = &satellite->links[satellite->link_count++];
        link->name = keep_name(loader->input, links->keys[i]->text);
        link->place = node_get(own_links, links->keys[i]->text) ? links->items[i]->place : satellite->place;
        read_link(loader, links->items[i], link);
    }
    if (satellite->link_count == 0 || links->count > SATELLITE_MAX_LINKS)
        input_fault(loader->input, satellite->place, "links: satellite '%s' needs from 1 to %d", satellite->id,
                    SATELLITE_MAX_LINKS);
}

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
    id.text = keep_name(loader->input, id.text);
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
    satellite.serial = cell_given(serial) ? keep_name(loader->input, serial.text) : NULL;
    satellite.vars = vars && vars->kind == NODE_MAP ? vars : NULL;
    satellite.calibration_due = equipment_read_date(node_cell(loader->input, node, "calibration_due"));
    read_links(loader, node, own, &satellite);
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
    if (is_null(defaults) || !node_expect(input, defaults, "defaults", NODE_MAP))
        return NULL;
    if (node_get(defaults, "id"))
        cell_fault(node_cell(input, defaults, "id"), "each satellite needs its own, so it cannot be a default");
    return defaults;
}

static const Node *read_satellite_list(Input *input, const Node *root)
{
    const Node *list = node_get(root, "satellites");
    if (!is_null(list) && !node_expect(input, list, "satellites", NODE_LIST))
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
    if (is_null(list) || !node_expect(input, list, "equipment", NODE_LIST))
        return NULL;
    if (list->count <= CAMPAIGN_MAX_EQUIPMENT)
        return list;
    input_fault(input, list->place, "equipment: a list of at most %d is needed", CAMPAIGN_MAX_EQUIPMENT);
    return NULL;
}

static const char **read_floor(Input *input, const Node *list)
{
    if (is_null(list) || !node_expect(input, list, "floor", NODE_LIST) || !list->count)
        return NULL;
    const char **names = input_own(input, g_new0(const char *, list->count + 1), g_free);
    for (size_t i = 0; i < list->count; i++) {
        node_expect(input, list->items[i], _("a name in floor"), NODE_SCALAR);
        names[i] = list->items[i]->text;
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
    Cell encoding = node_cell(input, root, "encoding");
    if (chosen.encoding)
        input_set_encoding(input, NOWHERE, chosen.encoding);
    else if (cell_given(encoding))
        input_set_encoding(input, encoding.place, encoding.text);

    Host *host = host_new(input);
    if (chosen.tolerate_crashes)
        host_tolerate_crashes(host);
    const Node *plugins = node_get(root, "plugins");
    host_load_list(host, is_null(plugins) ? NULL : plugins);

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
    read_positive_time(node_cell(input, root, "hold_s"), &campaign->hold);
    g_autoptr(GHashTable) command_files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) telemetry_files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) limits_files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) listeners = g_hash_table_new(g_direct_hash, g_direct_equal);
    g_autoptr(GHashTable) addresses = g_hash_table_new(g_str_hash, g_str_equal);
    Loader loader = {input, campaign, command_files, telemetry_files, limits_files, listeners, addresses, NULL};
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
