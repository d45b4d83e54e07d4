#include "rejudge/capture_player.h"

#include "campaign/link_ties.h"
#include "capture/capture.h"
#include "run/equipment_capture.h"
#include "run/topology.h"

#include <string.h>

/* One adapter. */
typedef struct {
    CapturePlayer *player;
    Adapter *adapter;
    GPtrArray *links; /* by the adapter's numbers for satellites */
} PlayedAdapter;

/* A channel that something can come in on. */
typedef struct {
    const ChannelSpec *spec;
    CaptureEnd end;
    Nanos newest;
    GPtrArray *readers; /* the links whose telemetry it carries */
} PlayedChannel;

/* An item that waits for those of other channels, which the worker may have read later although they came earlier. */
typedef struct {
    Nanos turn;
    uint64_t left; /* items after it in the file */
    const PlayedChannel *channel;
    CaptureItem item;
    bool outgoing;
    uint8_t data[];
} Waiting;

struct CapturePlayer {
    CapturePlayerEvents events;
    const CaptureFile *capture;
    PlayedChannel from_equipment; /* has no spec */
    Satellite *satellites;        /* copies, with the recorded addresses */
    size_t satellite_count;
    Input *input;
    Topology *topology;
    PlayedAdapter *adapters; /* by group */
    PlayedChannel *channels; /* as in the WorkerSpec */
    GHashTable *ports;       /* a GPtrArray of channels for each port number */
    CaptureReader *reader;
    GSequence *waiting;
    uint64_t count;
    Nanos disorder; /* the most by which an item's time is earlier than one before it */
    Nanos newest, now, end;
    GError *damage;
};

static size_t lifetime_of(const CapturePlayer *player, const LinkSpec *link_spec)
{
    return link_spec->satellite - player->satellites;
}

static void on_message(void *context, const SatrunMessage *message)
{
    const PlayedAdapter *played = context;
    const LinkSpec *link_spec = played->links->pdata[message->satellite];
    if (message->kind == SATRUN_TELEMETRY)
        played->player->events.packet(played->player->events.context, lifetime_of(played->player, link_spec),
                                      link_spec->link, message, played->player->now);
}

static void on_stream(void *context, uint32_t satellite, uint32_t id, StreamChange change, Nanos at)
{
    const PlayedAdapter *played = context;
    const LinkSpec *link_spec = played->links->pdata[satellite];
    const CapturePlayerEvents *events = &played->player->events;
    events->stream(events->context, lifetime_of(played->player, link_spec), link_spec->link, id, change, at);
}

static bool on_identify(void *context, uint32_t satellite, Bytes data, uint32_t *id)
{
    const LinkSpec *link_spec = ((const PlayedAdapter *)context)->links->pdata[satellite];
    return satellite_identify(link_spec->satellite, link_spec->link, data, id);
}

static void tell_loss(const CapturePlayer *player, const LinkSpec *link_spec)
{
    player->events.loss(player->events.context, lifetime_of(player, link_spec), link_spec->link, player->now);
}

static void on_lost(void *context, uint32_t satellite)
{
    const PlayedAdapter *played = context;
    tell_loss(played->player, played->links->pdata[satellite]);
}

static void break_off(CapturePlayer *player, GError *error)
{
    g_clear_error(&player->damage);
    player->damage = error;
    player->end = MIN(player->end, player->now);
    g_clear_pointer(&player->reader, capture_reader_free);
    g_sequence_remove_range(g_sequence_get_begin_iter(player->waiting), g_sequence_get_end_iter(player->waiting));
}

/* The campaign's addresses may have changed since, so only their transport is taken from it. */
static Endpoint recorded_endpoint(Input *input, Endpoint now, const char *address)
{
    const char *colon = address ? strrchr(address, ':') : NULL;
    if (!colon || now.transport == TRANSPORT_NONE)
        return (Endpoint){0};
    g_autofree char *host = g_strstrip(g_strdelimit(g_strndup(address, colon - address), "[]", ' '));
    return endpoint_make(input, now.transport, host, g_ascii_strtoull(colon + 1, NULL, 10));
}

static void lay_out(CapturePlayer *player, const CaptureFile *capture)
{
    player->satellite_count = capture->lifetimes->len;
    player->satellites = g_new(Satellite, player->satellite_count);
    for (size_t i = 0; i < player->satellite_count; i++) {
        const WorkerLifetime *lifetime = capture->lifetimes->pdata[i];
        Satellite *copy = &player->satellites[i];
        *copy = *lifetime->satellite;
        copy->links = input_own(player->input, g_memdup2(copy->links, copy->link_count * sizeof(Link)), g_free);
        for (size_t l = 0; l < copy->link_count; l++) {
            Link *link = &copy->links[l];
            link->command = recorded_endpoint(player->input, link->command, lifetime->addresses[2 * l]);
            link->telemetry = recorded_endpoint(player->input, link->telemetry, lifetime->addresses[2 * l + 1]);
        }
    }
    player->topology = topology_offline(player->satellites, player->satellite_count);
}

static void add_channel(CapturePlayer *player, size_t index)
{
    const ChannelSpec *channel_spec = worker_spec_channel(player->topology->worker_specs, index);
    player->channels[index] = (PlayedChannel){channel_spec, capture_end(&channel_spec->resolved->addresses[0].any),
                                              .readers = g_ptr_array_new()};
    player->adapters[index] = (PlayedAdapter){player, NULL, g_ptr_array_new()};
    void *number = GINT_TO_POINTER(channel_spec->resolved->endpoint.port);
    if (!g_hash_table_contains(player->ports, number))
        g_hash_table_insert(player->ports, number, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(player->ports, number), &player->channels[index]);
}

static bool open_adapters(CapturePlayer *player, GError **error)
{
    const WorkerSpec *spec = player->topology->worker_specs;
    player->adapters = g_new(PlayedAdapter, spec->channels->len);
    player->channels = g_new(PlayedChannel, spec->channels->len);
    for (size_t i = 0; i < spec->channels->len; i++)
        add_channel(player, i);
    for (size_t i = 0; i < spec->links->len; i++) {
        const LinkSpec *link_spec = worker_spec_link(spec, i);
        int channel_spec = link_spec_channel(link_spec);
        if (channel_spec != NO_CHANNEL)
            g_ptr_array_add(player->adapters[worker_spec_channel(spec, channel_spec)->group].links,
                            (LinkSpec *)link_spec);
        if (link_spec->telemetry != NO_CHANNEL)
            g_ptr_array_add(player->channels[link_spec->telemetry].readers, (LinkSpec *)link_spec);
    }
    static const AdapterEvents EVENTS = {
        .message = on_message, .lost = on_lost, .stream = on_stream, .identify = on_identify};
    for (size_t i = 0; i < spec->channels->len; i++) {
        const ChannelSpec *channel_spec = worker_spec_channel(spec, i);
        PlayedAdapter *played = &player->adapters[channel_spec->group];
        if (!played->adapter &&
            !(played->adapter = worker_spec_open_adapter(spec, channel_spec->group, &EVENTS, played, error)))
            return false;
        if (channel_spec->role != CHANNEL_CONNECTS &&
            !adapter_connected(played->adapter, channel_spec->channel, true, player->now, error))
            return false;
    }
    return true;
}

/* Reads the file once, for what must be known before it is played. */
static void survey(CapturePlayer *player, const char *path, GHashTable *listed)
{
    g_autoptr(CaptureReader) reader = capture_open_listed(path, listed, &player->damage);
    if (!reader)
        return;
    for (CaptureItem item; !capture_is_raw(reader) && capture_next(reader, &item, &player->damage);) {
        if (item.after_gap) {
            fail(&player->damage,
                 item.kind == CAPTURE_GAP ? "%s lacks traffic that was deleted, or that the run could not keep"
                                          : _("%s lacks a part of a TCP stream"),
                 path);
            break;
        }
        player->end = MAX(player->end, item.time);
        player->disorder = MAX(player->disorder, player->end - item.time);
        player->count++;
    }
    player->reader = capture_open_listed(path, listed, NULL);
}

CapturePlayer *capture_player_open(const char *folder, GHashTable *listed, const CaptureFile *capture,
                                   CapturePlayerEvents events)
{
    CapturePlayer *player = g_new(CapturePlayer, 1);
    *player = (CapturePlayer){.events = events,
                              .capture = capture,
                              .input = input_new(),
                              .ports = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                              .waiting = g_sequence_new(g_free),
                              .now = ((const WorkerLifetime *)capture->lifetimes->pdata[0])->start};
    if (capture->file) {
        g_autofree char *name = g_path_get_basename(capture->file), *path = g_build_filename(folder, name, NULL);
        survey(player, path, listed);
    }
    lay_out(player, capture);
    GError *error = NULL;
    if (!open_adapters(player, &error))
        break_off(player, error);
    return player;
}

void capture_player_free(CapturePlayer *player)
{
    for (size_t i = 0; i < player->topology->channel_count; i++) {
        g_clear_pointer(&player->adapters[i].adapter, adapter_free);
        g_ptr_array_unref(player->adapters[i].links);
        g_ptr_array_unref(player->channels[i].readers);
    }
    g_clear_pointer(&player->reader, capture_reader_free);
    g_clear_error(&player->damage);
    g_sequence_free(player->waiting);
    g_hash_table_unref(player->ports);
    topology_free(player->topology);
    input_free(player->input);
    g_free(player->satellites);
    g_free(player->adapters);
    g_free(player->channels);
    g_free(player);
}

/* A host with several addresses may have been reached by another than the first, so the port alone can do. */
static PlayedChannel *find_channel(const CapturePlayer *player, ChannelRole role, CaptureEnd end)
{
    const GPtrArray *channels = g_hash_table_lookup(player->ports, GINT_TO_POINTER(end.port));
    PlayedChannel *only = NULL;
    size_t count = 0;
    for (guint i = 0; channels && i < channels->len; i++) {
        PlayedChannel *channel = channels->pdata[i];
        if (channel->spec->role != role)
            continue;
        if (memcmp(channel->end.address, end.address, sizeof end.address) == 0)
            return channel;
        only = channel;
        count++;
    }
    return count == 1 ? only : NULL;
}

static PlayedChannel *channel_for(CapturePlayer *player, const CaptureItem *item)
{
    if (capture_item_is_from_equipment(item))
        return &player->from_equipment;
    if (item->kind != CAPTURE_DATAGRAM)
        return find_channel(player, CHANNEL_CONNECTS, item->kind == CAPTURE_STREAM ? item->from : item->to);
    /* Commands are written as from port 0. */
    bool is_command = item->from.port == 0 && item->data.size > 0;
    PlayedChannel *listener = is_command ? NULL : find_channel(player, CHANNEL_LISTENS, item->to);
    /* The mark of a hole may be for a serial port. */
    return listener || item->data.size ? listener : find_channel(player, CHANNEL_CONNECTS, item->to);
}

/* The channel of an instrument that the item went to, or NULL. */
static PlayedChannel *instrument_for(const CapturePlayer *player, const CaptureItem *item)
{
    PlayedChannel *channel = item->kind == CAPTURE_STREAM ? find_channel(player, CHANNEL_CONNECTS, item->to) : NULL;
    const LinkSpec *reader = channel && channel->readers->len ? channel->readers->pdata[0] : NULL;
    return reader && reader->satellite->links[reader->link].asks ? channel : NULL;
}

static int compare_turns(const void *one, const void *other, G_GNUC_UNUSED void *context)
{
    const Waiting *a = one, *b = other;
    if (a->turn != b->turn)
        return a->turn < b->turn ? -1 : 1;
    return a->left > b->left ? -1 : 1;
}

static void read_item(CapturePlayer *player)
{
    CaptureItem item;
    if (!player->count || !capture_next(player->reader, &item, NULL)) {
        g_clear_pointer(&player->reader, capture_reader_free);
        return;
    }
    player->count--;
    player->newest = MAX(player->newest, item.time);
    PlayedChannel *channel = channel_for(player, &item);
    bool outgoing = !channel;
    if (!channel && !(channel = instrument_for(player, &item)))
        return;
    channel->newest = MAX(channel->newest, item.time);
    Waiting *waiting = g_malloc(sizeof *waiting + item.data.size);
    *waiting = (Waiting){channel->newest, player->count, channel, item, outgoing};
    waiting->item.data.data = item.data.size ? memcpy(waiting->data, item.data.data, item.data.size) : waiting->data;
    g_sequence_insert_sorted(player->waiting, waiting, compare_turns, NULL);
}

/* The satellite's link that the message is about, or -1. Equipment is known by its id, as the campaign may be another.
 */
static int borrowed_link(const WorkerLifetime *lifetime, const CapturedMessage *captured)
{
    const Satellite *satellite = lifetime->satellite;
    if (lifetime->recorded != (int)captured->satellite || captured->equipment >= lifetime->facts->satellite_count)
        return -1;
    for (const EquipmentUse *use = satellite->equipment; use < satellite->equipment + satellite->equipment_count; use++)
        if (g_str_equal(use->equipment->id, lifetime->facts->satellites[captured->equipment].id) &&
            captured->message.link < (int)use->equipment->link_count)
            return use->first_link + captured->message.link;
    return -1;
}

static void play_message(const CapturePlayer *player, const CapturedMessage *captured)
{
    const CapturePlayerEvents *events = &player->events;
    const EquipmentMessage *message = &captured->message;
    SatrunMessage packet = {.kind = SATRUN_TELEMETRY,
                            .id = message->id,
                            .time = message->at,
                            .data = {message->data.data, message->data.size}};
    for (size_t i = 0; i < player->satellite_count; i++) {
        int link = borrowed_link(player->capture->lifetimes->pdata[i], captured);
        if (link >= 0 && message->kind == MESSAGE_PACKET)
            events->packet(events->context, i, link, &packet, message->at);
        else if (link >= 0 && message->kind == MESSAGE_STREAM)
            events->stream(events->context, i, link, message->id, message->detail, message->at);
        else if (link >= 0)
            events->loss(events->context, i, link, message->at);
    }
}

static bool play_item(CapturePlayer *player, const Waiting *waiting, GError **error)
{
    const PlayedChannel *channel = waiting->channel;
    const CaptureItem *item = &waiting->item;
    const ChannelSpec *channel_spec = channel->spec;
    CapturedMessage captured;
    if (!channel_spec && equipment_capture_read(item, &captured))
        play_message(player, &captured);
    if (!channel_spec)
        return true;
    Adapter *adapter = player->adapters[channel_spec->group].adapter;
    player->now = item->time;
    if (waiting->outgoing)
        return adapter_overhear(adapter, channel_spec->channel, item->data, item->time, error);
    bool datagram = item->kind == CAPTURE_DATAGRAM;
    if (item->kind == CAPTURE_OPENED || item->kind == CAPTURE_CLOSED)
        return adapter_connected(adapter, channel_spec->channel, item->kind == CAPTURE_OPENED, item->time, error);
    if (item->data.size)
        return adapter_receive_from(adapter, channel_spec->channel, datagram ? host_number(item->from) : SENDER_UNKNOWN,
                                    datagram, item->data, item->time, error);
    /* The mark of a hole. */
    adapter_note_loss(adapter);
    for (guint i = 0; i < channel->readers->len; i++)
        tell_loss(player, channel->readers->pdata[i]);
    return true;
}

/* The adapter that is the first to be due by `time`, while the file lasts; or NULL. */
static Adapter *adapter_due(const CapturePlayer *player, Nanos time)
{
    Adapter *first = NULL;
    time = MIN(time, player->end);
    for (size_t i = 0; i < player->topology->channel_count; i++) {
        Adapter *adapter = player->adapters[i].adapter;
        if (adapter && !adapter_broken(adapter) && adapter_next_tick(adapter) <= time) {
            first = adapter;
            time = adapter_next_tick(adapter);
        }
    }
    return first;
}

static void tick(CapturePlayer *player, Adapter *adapter)
{
    GError *error = NULL;
    player->now = adapter_next_tick(adapter);
    if (!adapter_tick(adapter, player->now, &error))
        break_off(player, error);
}

void capture_player_play(CapturePlayer *player, Nanos until)
{
    for (;;) {
        GSequenceIter *first = g_sequence_get_begin_iter(player->waiting);
        const Waiting *waiting = g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
        Nanos next = waiting ? MIN(waiting->turn, until) : until;
        if (player->reader && player->newest - player->disorder < next) {
            read_item(player);
            continue;
        }
        GError *error = NULL;
        Adapter *due = adapter_due(player, next);
        if (due)
            tick(player, due);
        else if (next == until)
            return;
        else if (play_item(player, waiting, &error))
            g_sequence_remove(first);
        else
            break_off(player, error);
    }
}

Nanos capture_player_end(const CapturePlayer *player)
{
    return player->end;
}

const char *capture_player_damage(const CapturePlayer *player)
{
    return player->damage ? player->damage->message : NULL;
}
