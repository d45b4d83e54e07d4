#include "run/topology.h"

#include "capture/capture.h"

#include <unistd.h>

/* Sets of indexes. Each is named by its lowest index. */
static size_t *sets_new(size_t count)
{
    size_t *sets = g_new0(size_t, count);
    for (size_t i = 0; i < count; i++)
        sets[i] = i;
    return sets;
}

static size_t sets_find(size_t *sets, size_t index)
{
    while (sets[index] != index) {
        sets[index] = sets[sets[index]];
        index = sets[index];
    }
    return index;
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
    Topology *topology;
    bool listen_only, offline;
} Builder;

static const Endpoint *command_endpoint(const Builder *builder, const Link *link)
{
    return (builder->listen_only && !link->poll_count) || link->borrowed || link->command.transport == TRANSPORT_NONE
               ? NULL
               : &link->command;
}

static const Endpoint *telemetry_endpoint(const Link *link)
{
    return link->borrowed || link->telemetry.transport == TRANSPORT_NONE ? NULL : &link->telemetry;
}

static const ResolvedEndpoint *resolved_of(const Topology *topology, const Endpoint *endpoint)
{
    return g_hash_table_lookup(topology->resolved, endpoint->text);
}

static ResolvedEndpoint *add_resolved(Topology *topology, const Endpoint *endpoint)
{
    ResolvedEndpoint *resolved = g_new(ResolvedEndpoint, 1);
    g_hash_table_insert(topology->resolved, (char *)endpoint->text, resolved);
    return resolved;
}

/* The campaign's check that satellites on one address can be told apart goes by how the address is written. */
static bool require_one_spelling(GHashTable *by_address, ResolvedEndpoint *resolved, GError **error)
{
    for (size_t i = 0; i < (resolved->endpoint.transport == TRANSPORT_TCP ? resolved->count : 1); i++) {
        g_autofree char *address = address_text(&resolved->addresses[i]);
        char *key = g_strdup_printf("%d %s", endpoint_is_stream(&resolved->endpoint), address);
        const ResolvedEndpoint *other = g_hash_table_lookup(by_address, key);
        g_hash_table_insert(by_address, key, resolved);
        if (other && other != resolved)
            return fail(error, "%s and %s are both %s: write it in one way", other->endpoint.text,
                        resolved->endpoint.text,
                        resolved->endpoint.transport == TRANSPORT_SERIAL ? _("the same port") : address);
    }
    return true;
}

static bool resolve(Topology *topology, GHashTable *by_address, const Endpoint *endpoint, GError **error)
{
    if (!endpoint || resolved_of(topology, endpoint))
        return true;
    ResolvedEndpoint *resolved = add_resolved(topology, endpoint);
    return endpoint_resolve(resolved, endpoint, error) && require_one_spelling(by_address, resolved, error);
}

/* Joins satellites that use the same stream, or take telemetry at the same unicast address. */
static bool join_satellites(const Builder *builder, const Campaign *campaign, size_t *sets, GError **error)
{
    g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_address = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < campaign->satellite_count; i++)
        for (size_t l = 0; l < campaign->satellites[i].link_count; l++) {
            const Link *link = &campaign->satellites[i].links[l];
            const Endpoint *command = command_endpoint(builder, link), *telemetry = telemetry_endpoint(link);
            if (!resolve(builder->topology, by_address, command, error) ||
                !resolve(builder->topology, by_address, telemetry, error))
                return false;
            if (command && endpoint_is_stream(command))
                sets_join(sets, i, first_seen(users, resolved_of(builder->topology, command), i));
            if (telemetry && !resolved_of(builder->topology, telemetry)->one_to_many)
                sets_join(sets, i, first_seen(users, resolved_of(builder->topology, telemetry), i));
        }
    return true;
}

static int find_channel(const Builder *builder, WorkerSpec *spec, GHashTable **known, const Endpoint *endpoint,
                        ChannelRole udp_role)
{
    if (!endpoint)
        return NO_CHANNEL;
    ChannelSpec channel_spec = {endpoint_is_stream(endpoint) ? CHANNEL_CONNECTS : udp_role,
                                resolved_of(builder->topology, endpoint), .socket = -1};
    size_t index = first_seen(known[channel_spec.role], channel_spec.resolved, spec->channels->len);
    if (index == spec->channels->len)
        g_array_append_val(spec->channels, channel_spec);
    return (int)index;
}

/* Broadcast and multicast telemetry is listened for. So are recorded answers, at the address that the socket had. */
static bool is_answered(const Builder *builder, const Link *link)
{
    return !builder->offline && !link->borrowed && endpoints_are_one_udp(&link->command, &link->telemetry) &&
           !resolved_of(builder->topology, &link->telemetry)->one_to_many;
}

static void add_links(const Builder *builder, WorkerSpec *spec)
{
    GHashTable *known[CHANNEL_ROLES];
    for (int role = 0; role < CHANNEL_ROLES; role++)
        known[role] = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < spec->satellites->len; i++) {
        const Satellite *satellite = spec->satellites->pdata[i];
        for (size_t l = 0; l < satellite->link_count; l++) {
            const Link *link = &satellite->links[l];
            LinkSpec link_spec = {.satellite = satellite, .link = (int)l};
            link_spec.command = find_channel(builder, spec, known, command_endpoint(builder, link), CHANNEL_SENDS);
            bool answered = is_answered(builder, link);
            int fresh = (int)spec->channels->len;
            link_spec.telemetry = find_channel(builder, spec, known, telemetry_endpoint(link),
                                               answered ? CHANNEL_SENDS : CHANNEL_LISTENS);
            if (link_spec.telemetry != NO_CHANNEL) {
                const char **from = &worker_spec_channel(spec, link_spec.telemetry)->from;
                *from = link_spec.telemetry == fresh || g_strcmp0(*from, link->from) == 0 ? link->from : NULL;
            }
            if (answered)
                worker_spec_channel(spec, link_spec.telemetry)->answered = true;
            g_array_append_val(spec->links, link_spec);
        }
    }
    for (int role = 0; role < CHANNEL_ROLES; role++)
        g_hash_table_unref(known[role]);
}

static void group_channels(WorkerSpec *spec)
{
    g_autofree size_t *sets = sets_new(spec->channels->len);
    for (size_t i = 0; i < spec->links->len; i++) {
        const LinkSpec *link_spec = worker_spec_link(spec, i);
        if (link_spec->command != NO_CHANNEL && link_spec->telemetry != NO_CHANNEL)
            sets_join(sets, link_spec->command, link_spec->telemetry);
    }
    g_autofree uint32_t *sizes = g_new0(uint32_t, spec->channels->len);
    for (size_t i = 0; i < spec->channels->len; i++) {
        ChannelSpec *channel_spec = worker_spec_channel(spec, i);
        channel_spec->group = sets_find(sets, i);
        channel_spec->channel = sizes[channel_spec->group]++;
    }
}

static Topology *topology_empty(size_t most_worker_specs)
{
    Topology *topology = g_new0(Topology, 1);
    topology->resolved = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    topology->worker_specs = g_new0(WorkerSpec, most_worker_specs);
    return topology;
}

static void add_worker_spec(Topology *topology)
{
    topology->worker_specs[topology->worker_spec_count++] = (WorkerSpec){
        g_ptr_array_new(), g_array_new(false, false, sizeof(ChannelSpec)), g_array_new(false, false, sizeof(LinkSpec))};
}

static void add_channels(const Builder *builder)
{
    Topology *topology = builder->topology;
    for (size_t i = 0; i < topology->worker_spec_count; i++) {
        add_links(builder, &topology->worker_specs[i]);
        group_channels(&topology->worker_specs[i]);
        topology->channel_count += topology->worker_specs[i].channels->len;
    }
}

Topology *topology_new(const Campaign *campaign, bool listen_only, GError **error)
{
    g_autoptr(Topology) topology = topology_empty(campaign->satellite_count);
    Builder builder = {topology, listen_only, false};
    g_autofree size_t *sets = sets_new(campaign->satellite_count);
    if (!join_satellites(&builder, campaign, sets, error))
        return NULL;

    g_autoptr(GHashTable) worker_specs = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < campaign->satellite_count; i++) {
        size_t index = first_seen(worker_specs, GSIZE_TO_POINTER(sets_find(sets, i)), topology->worker_spec_count);
        if (index == topology->worker_spec_count)
            add_worker_spec(topology);
        g_ptr_array_add(topology->worker_specs[index].satellites, &campaign->satellites[i]);
    }
    add_channels(&builder);
    return g_steal_pointer(&topology);
}

Topology *topology_offline(const Satellite *satellites, size_t count)
{
    Topology *topology = topology_empty(1);
    add_worker_spec(topology);
    for (const Satellite *satellite = satellites; satellite < satellites + count; satellite++) {
        g_ptr_array_add(topology->worker_specs->satellites, (Satellite *)satellite);
        for (const Link *link = satellite->links; link < satellite->links + satellite->link_count; link++) {
            const Endpoint *sides[] = {&link->command, &link->telemetry};
            for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
                if (sides[i]->transport != TRANSPORT_NONE && !resolved_of(topology, sides[i]))
                    endpoint_spell_out(add_resolved(topology, sides[i]), sides[i]);
        }
    }
    add_channels(&(Builder){topology, false, true});
    return topology;
}

static uint32_t channel_of(const WorkerSpec *spec, int channel_spec)
{
    return channel_spec == NO_CHANNEL ? SATRUN_NO_CHANNEL : worker_spec_channel(spec, channel_spec)->channel;
}

static Sender sender_at(const ResolvedEndpoint *resolved)
{
    return resolved->count ? host_number(capture_end(&resolved->addresses[0].any)) : SENDER_UNKNOWN;
}

static SenderChoice sender_choice(const WorkerSpec *spec, const LinkSpec *link_spec)
{
    const Link *link = &link_spec->satellite->links[link_spec->link];
    SenderChoice choice = {0};
    if (link->from && link->telemetry.transport == TRANSPORT_UDP) {
        ResolvedEndpoint from;
        endpoint_spell_out(&from, &(Endpoint){.host = link->from, .text = link->from});
        choice.only = sender_at(&from);
    }
    bool names_host = link->command.transport == TRANSPORT_TCP || link->command.transport == TRANSPORT_UDP;
    if (link_spec->command != NO_CHANNEL && names_host)
        choice.preferred = sender_at(worker_spec_channel(spec, link_spec->command)->resolved);
    return choice;
}

Adapter *worker_spec_open_adapter(const WorkerSpec *spec, size_t group, const AdapterEvents *events, void *context,
                                  GError **error)
{
    g_autoptr(Adapter) adapter = NULL;
    uint32_t added = 0;
    for (size_t i = 0; i < spec->links->len; i++) {
        const LinkSpec *link_spec = worker_spec_link(spec, i);
        if (link_spec_channel(link_spec) == NO_CHANNEL ||
            worker_spec_channel(spec, link_spec_channel(link_spec))->group != group)
            continue;
        const PluginUse *use = link_spec->satellite->links[link_spec->link].adapter;
        /* Played again, it must pair the answers with the queries that did go out, and make none of its own. */
        uint32_t role =
            !events->send && link_spec->satellite->links[link_spec->link].asks ? SATRUN_RECORDING : SATRUN_GROUND;
        adapter = adapter ? adapter : adapter_open(use, role, events, context, error);
        if (!adapter || !adapter_add(adapter, use, channel_of(spec, link_spec->command),
                                     channel_of(spec, link_spec->telemetry), error))
            return NULL;
        adapter_choose_sender(adapter, added++, sender_choice(spec, link_spec));
    }
    return g_steal_pointer(&adapter);
}

void topology_free(Topology *topology)
{
    if (!topology)
        return;
    for (size_t i = 0; i < topology->worker_spec_count; i++) {
        WorkerSpec *spec = &topology->worker_specs[i];
        for (size_t p = 0; p < spec->channels->len; p++)
            if (worker_spec_channel(spec, p)->socket >= 0)
                close(worker_spec_channel(spec, p)->socket);
        g_ptr_array_unref(spec->satellites);
        g_array_unref(spec->channels);
        g_array_unref(spec->links);
    }
    g_hash_table_unref(topology->resolved);
    g_free(topology->worker_specs);
    g_free(topology);
}
