#include "run/layout.h"

#include <errno.h>
#include <unistd.h>

/* Sets of indexes. Each is named by its lowest member. */
static size_t *sets_new(size_t count)
{
    size_t *sets = g_new0(size_t, count);
    for (size_t i = 0; i < count; i++)
        sets[i] = i;
    return sets;
}

static size_t sets_find(size_t *sets, size_t member)
{
    while (sets[member] != member) {
        sets[member] = sets[sets[member]];
        member = sets[member];
    }
    return member;
}

static void sets_join(size_t *sets, size_t one, size_t other)
{
    size_t a = sets_find(sets, one), b = sets_find(sets, other);
    sets[MAX(a, b)] = MIN(a, b);
}

/* The index that `key` has in the table. One that is new gets `fresh`. */
static size_t first_seen(GHashTable *table, const void *key, size_t fresh)
{
    void *found;
    if (g_hash_table_lookup_extended(table, key, NULL, &found))
        return GPOINTER_TO_SIZE(found);
    g_hash_table_insert(table, (void *)key, GSIZE_TO_POINTER(fresh));
    return fresh;
}

typedef struct {
    Layout *layout;
    bool listen_only;
} Builder;

static const Endpoint *command_endpoint(const Builder *builder, const Link *link)
{
    return builder->listen_only || link->command.transport == TRANSPORT_NONE ? NULL : &link->command;
}

static const Endpoint *telemetry_endpoint(const Link *link)
{
    return link->telemetry.transport == TRANSPORT_NONE ? NULL : &link->telemetry;
}

static const Site *site_of(const Layout *layout, const Endpoint *endpoint)
{
    return g_hash_table_lookup(layout->sites, endpoint->text);
}

static Site *add_site(Layout *layout, const Endpoint *endpoint)
{
    Site *site = g_new(Site, 1);
    g_hash_table_insert(layout->sites, (char *)endpoint->text, site);
    return site;
}

/* The campaign's check that satellites on one address can be told apart goes by how the address is written. */
static bool require_one_spelling(GHashTable *by_address, Site *site, GError **error)
{
    for (size_t i = 0; i < (site->endpoint.transport == TRANSPORT_TCP ? site->count : 1); i++) {
        g_autofree char *address = address_text(&site->addresses[i]);
        char *key = g_strdup_printf("%d %s", site->endpoint.transport, address);
        const Site *other = g_hash_table_lookup(by_address, key);
        g_hash_table_insert(by_address, key, site);
        if (other && other != site)
            return fail(error, "%s and %s are both %s: write it in one way", other->endpoint.text, site->endpoint.text,
                        address);
    }
    return true;
}

static bool resolve(Layout *layout, GHashTable *by_address, const Endpoint *endpoint, GError **error)
{
    if (!endpoint || site_of(layout, endpoint))
        return true;
    Site *site = add_site(layout, endpoint);
    return site_resolve(site, endpoint, error) && require_one_spelling(by_address, site, error);
}

/* Joins satellites that connect to the same TCP address, or listen on the same unicast port. */
static bool join_satellites(const Builder *builder, const Campaign *campaign, size_t *sets, GError **error)
{
    g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_address = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < campaign->satellite_count; i++)
        for (size_t l = 0; l < campaign->satellites[i].link_count; l++) {
            const Link *link = &campaign->satellites[i].links[l];
            const Endpoint *command = command_endpoint(builder, link), *telemetry = telemetry_endpoint(link);
            if (!resolve(builder->layout, by_address, command, error) ||
                !resolve(builder->layout, by_address, telemetry, error))
                return false;
            if (command && command->transport == TRANSPORT_TCP)
                sets_join(sets, i, first_seen(users, site_of(builder->layout, command), i));
            if (telemetry && !site_of(builder->layout, telemetry)->one_to_many)
                sets_join(sets, i, first_seen(users, site_of(builder->layout, telemetry), i));
        }
    return true;
}

static int find_port(const Builder *builder, Station *station, GHashTable **known, const Endpoint *endpoint,
                     PortRole udp_role)
{
    if (!endpoint)
        return NO_PORT;
    Port port = {endpoint->transport == TRANSPORT_TCP ? PORT_CONNECTS : udp_role, site_of(builder->layout, endpoint),
                 .socket = -1};
    size_t index = first_seen(known[port.role], port.site, station->ports->len);
    if (index == station->ports->len)
        g_array_append_val(station->ports, port);
    return (int)index;
}

static void add_routes(const Builder *builder, Station *station)
{
    GHashTable *known[PORT_ROLES];
    for (int role = 0; role < PORT_ROLES; role++)
        known[role] = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < station->satellites->len; i++) {
        const Satellite *satellite = station->satellites->pdata[i];
        for (size_t l = 0; l < satellite->link_count; l++) {
            const Link *link = &satellite->links[l];
            Route route = {.satellite = satellite, .link = (int)l};
            route.command = find_port(builder, station, known, command_endpoint(builder, link), PORT_SENDS);
            route.telemetry = find_port(builder, station, known, telemetry_endpoint(link), PORT_LISTENS);
            g_array_append_val(station->routes, route);
        }
    }
    for (int role = 0; role < PORT_ROLES; role++)
        g_hash_table_unref(known[role]);
}

static void group_ports(Station *station)
{
    g_autofree size_t *sets = sets_new(station->ports->len);
    for (size_t i = 0; i < station->routes->len; i++) {
        const Route *route = station_route(station, i);
        if (route->command != NO_PORT && route->telemetry != NO_PORT)
            sets_join(sets, route->command, route->telemetry);
    }
    g_autofree uint32_t *sizes = g_new0(uint32_t, station->ports->len);
    for (size_t i = 0; i < station->ports->len; i++) {
        Port *port = station_port(station, i);
        port->group = sets_find(sets, i);
        port->channel = sizes[port->group]++;
    }
}

static Layout *layout_empty(size_t most_stations)
{
    Layout *layout = g_new0(Layout, 1);
    layout->sites = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    layout->stations = g_new0(Station, most_stations);
    return layout;
}

static void add_station(Layout *layout)
{
    layout->stations[layout->station_count++] =
        (Station){g_ptr_array_new(), g_array_new(false, false, sizeof(Port)), g_array_new(false, false, sizeof(Route))};
}

static void add_ports(const Builder *builder)
{
    Layout *layout = builder->layout;
    for (size_t i = 0; i < layout->station_count; i++) {
        add_routes(builder, &layout->stations[i]);
        group_ports(&layout->stations[i]);
        layout->port_count += layout->stations[i].ports->len;
    }
}

Layout *layout_new(const Campaign *campaign, bool listen_only, GError **error)
{
    g_autoptr(Layout) layout = layout_empty(campaign->satellite_count);
    Builder builder = {layout, listen_only};
    g_autofree size_t *sets = sets_new(campaign->satellite_count);
    if (!join_satellites(&builder, campaign, sets, error))
        return NULL;

    g_autoptr(GHashTable) stations = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < campaign->satellite_count; i++) {
        size_t index = first_seen(stations, GSIZE_TO_POINTER(sets_find(sets, i)), layout->station_count);
        if (index == layout->station_count)
            add_station(layout);
        g_ptr_array_add(layout->stations[index].satellites, &campaign->satellites[i]);
    }
    add_ports(&builder);
    return g_steal_pointer(&layout);
}

Layout *layout_offline(const Satellite *satellites, size_t count)
{
    Layout *layout = layout_empty(1);
    add_station(layout);
    for (const Satellite *satellite = satellites; satellite < satellites + count; satellite++) {
        g_ptr_array_add(layout->stations->satellites, (Satellite *)satellite);
        for (const Link *link = satellite->links; link < satellite->links + satellite->link_count; link++) {
            const Endpoint *sides[] = {&link->command, &link->telemetry};
            for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
                if (sides[i]->transport != TRANSPORT_NONE && !site_of(layout, sides[i]))
                    site_spell_out(add_site(layout, sides[i]), sides[i]);
        }
    }
    add_ports(&(Builder){layout, false});
    return layout;
}

static uint32_t channel_of(const Station *station, int port)
{
    return port == NO_PORT ? SATRUN_NO_CHANNEL : station_port(station, port)->channel;
}

Adapter *station_open_adapter(const Station *station, size_t group, const AdapterEvents *events, void *context,
                              GError **error)
{
    g_autoptr(Adapter) adapter = NULL;
    for (size_t i = 0; i < station->routes->len; i++) {
        const Route *route = station_route(station, i);
        if (route_port(route) == NO_PORT || station_port(station, route_port(route))->group != group)
            continue;
        const PluginUse *use = route->satellite->links[route->link].adapter;
        adapter = adapter ? adapter : adapter_open(use, SATRUN_GROUND, events, context, error);
        if (!adapter || !adapter_add(adapter, use, channel_of(station, route->command),
                                     channel_of(station, route->telemetry), error))
            return NULL;
    }
    return g_steal_pointer(&adapter);
}

/* The workers of a run that was killed just now take a moment to let go of their ports. */
static int listen_patiently(const Site *site, GError **error)
{
    for (int tries = 0; tries < 25; tries++) {
        int socket = socket_listen(site, NULL);
        if (socket >= 0)
            return socket;
        if (errno != EADDRINUSE)
            break;
        g_usleep(20000);
    }
    return socket_listen(site, error);
}

bool layout_open(Layout *layout, GError **error)
{
    for (size_t i = 0; i < layout->station_count; i++)
        for (size_t p = 0; p < layout->stations[i].ports->len; p++) {
            Port *port = station_port(&layout->stations[i], p);
            if (port->role == PORT_CONNECTS)
                continue;
            port->socket =
                port->role == PORT_LISTENS ? listen_patiently(port->site, error) : socket_sender(port->site, error);
            if (port->socket < 0)
                return false;
        }
    return true;
}

void layout_free(Layout *layout)
{
    if (!layout)
        return;
    for (size_t i = 0; i < layout->station_count; i++) {
        Station *station = &layout->stations[i];
        for (size_t p = 0; p < station->ports->len; p++)
            if (station_port(station, p)->socket >= 0)
                close(station_port(station, p)->socket);
        g_ptr_array_unref(station->satellites);
        g_array_unref(station->ports);
        g_array_unref(station->routes);
    }
    g_hash_table_unref(layout->sites);
    g_free(layout->stations);
    g_free(layout);
}
