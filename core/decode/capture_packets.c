/* Each UDP port and each TCP stream gets an adapter of its own, so that their frames are never mixed. */
#include "decode/capture_packets.h"
#include "campaign/link_ties.h"
#include "capture/capture_private.h"
#include "decode/missing_counts.h"
#include "link/socket.h"
#include "plugin/adapter.h"
#include "plugin/use.h"

#include <satrun/options.h>

enum { MOST_SOURCES = 4096 };

typedef struct {
    Flow flow;        /* first, as it is the key */
    Adapter *adapter; /* NULL until there are bytes for it */
    GList link;       /* in Player.by_age */
} Source;

typedef struct {
    const Playback *playback;
    GHashTable *sources;
    GQueue by_age; /* the one that was used longest ago is last */
    GError *error;
    Nanos now;
    uint64_t only_host;   /* or 0 */
    uint64_t sender;      /* the host and port of the bytes at hand */
    int64_t most_counted; /* the highest id whose sequence counts mean something, or -1 */
    MissingCounts missing;
    uint64_t leftover, junk, stray, incomplete, late, holes, gaps, not_kept;
} Player;

static void take_message(void *context, const SatrunMessage *message)
{
    Player *player = context;
    if (message->kind == SATRUN_TELEMETRY && message->sequence_bits && message->id <= player->most_counted)
        missing_counts_add(&player->missing, player->sender, message);
    if (!player->error && !message->later_segment)
        player->playback->packet(player->playback->context, message, &player->error);
}

static bool identify(void *context, G_GNUC_UNUSED uint32_t satellite, Bytes data, uint32_t *id)
{
    const Playback *playback = ((const Player *)context)->playback;
    return satellite_identify(playback->instrument, satellite_find_link(playback->instrument, playback->link), data,
                              id);
}

static void close_adapter(Player *player, Source *source)
{
    if (!source->adapter)
        return;
    size_t leftover = adapter_leftover(source->adapter, 0);
    player->junk += adapter_counters(source->adapter).junk_bytes;
    /* So that it counts what it has not finished. */
    adapter_connected(source->adapter, 0, false, player->now, NULL);
    AdapterCounters counters = adapter_counters(source->adapter);
    player->stray += counters.stray_frames;
    player->incomplete += counters.incomplete;
    player->late += counters.late_copies;
    player->holes += counters.holes;
    player->leftover += leftover;
    g_clear_pointer(&source->adapter, adapter_free);
}

static void remove_source(Player *player, Source *source)
{
    close_adapter(player, source);
    g_queue_unlink(&player->by_age, &source->link);
    g_hash_table_remove(player->sources, source);
}

static Source *find_source(Player *player, Flow flow, bool add)
{
    Source *source = g_queue_peek_head(&player->by_age);
    if (source && flow_equal(source, &flow))
        return source;
    source = g_hash_table_lookup(player->sources, &flow);
    if (source) {
        g_queue_unlink(&player->by_age, &source->link);
    } else if (add) {
        if (player->by_age.length == MOST_SOURCES)
            remove_source(player, g_queue_peek_tail(&player->by_age));
        source = g_new(Source, 1);
        *source = (Source){flow, NULL, {source, NULL, NULL}};
        g_hash_table_add(player->sources, source);
    }
    if (source)
        g_queue_push_head_link(&player->by_age, &source->link);
    return source;
}

/* Several satellites' counts cannot be told apart, and those of fill packets say nothing. */
static int64_t most_counted_id(const PluginUse *use, const SatrunLinkTraits *traits)
{
    bool mixed = traits->flags & SATRUN_TELLS_APART && !satrun_option(use->options, "satellite");
    return mixed || traits->flags & SATRUN_KEEPS_COPIES ? -1 : (int64_t)traits->max_id;
}

static bool feed(Player *player, Source *source, const CaptureItem *item, GError **error)
{
    const PluginUse *use = player->playback->adapter;
    player->gaps += item->after_gap;
    /* The adapter drops what it has begun, but what it knows of the stream helps it to find the next packet. */
    if (item->after_gap && source->adapter &&
        !(adapter_connected(source->adapter, 0, false, item->time, error) &&
          adapter_connected(source->adapter, 0, true, item->time, error)))
        return false;
    if (!source->adapter) {
        source->adapter = adapter_open(
            use, SATRUN_RECORDING,
            &(AdapterEvents){.message = take_message, .identify = player->playback->instrument ? identify : NULL},
            player, error);
        if (!source->adapter || !adapter_add(source->adapter, use, 0, 0, error) ||
            !adapter_connected(source->adapter, 0, true, item->time, error))
            return false;
        player->most_counted = most_counted_id(use, adapter_link_traits(source->adapter, 0));
    }
    if (item->after_gap)
        adapter_note_loss(source->adapter);
    bool datagram = item->kind == CAPTURE_DATAGRAM;
    if (!datagram && !flow_equal(source, &(Flow){item->from, item->to}))
        return adapter_overhear(source->adapter, 0, item->data, item->time, error);
    uint64_t host = host_number(item->from);
    player->sender = host * 65537 + (datagram ? item->to.port : item->from.port);
    return adapter_receive_from(source->adapter, 0, datagram ? host : SENDER_UNKNOWN, datagram, item->data, item->time,
                                error);
}

static bool takes_port(const Playback *playback, int port)
{
    if (playback->port != ANY_PORT)
        return port == playback->port;
    return !playback->other_ports || !g_hash_table_contains(playback->other_ports, GINT_TO_POINTER(port));
}

static bool takes(const Player *player, CaptureEnd end)
{
    return takes_port(player->playback, end.port) && (!player->only_host || player->only_host == host_number(end));
}

static uint64_t only_host(const Playback *playback)
{
    if (!playback->only_host || playback->port != ANY_PORT)
        return 0;
    ResolvedEndpoint resolved;
    endpoint_spell_out(&resolved, playback->only_host);
    return host_number(capture_end(&resolved.addresses[0].any));
}

static bool play(Player *player, const CaptureItem *item, bool raw, GError **error)
{
    int port = player->playback->port;
    Flow flow = {item->from, item->to};
    Source *source;
    player->now = item->time;
    switch (item->kind) {
    case CAPTURE_DATAGRAM:
        return !takes(player, item->to) || capture_item_is_from_equipment(item) ||
               feed(player, find_source(player, (Flow){.to = item->to}, true), item, error);
    case CAPTURE_GAP:
        player->not_kept++;
        for (const GList *link = player->by_age.head; link; link = link->next)
            if (((Source *)link->data)->adapter)
                adapter_note_loss(((Source *)link->data)->adapter);
        return true;
    case CAPTURE_OPENED:
        if (takes(player, item->to))
            close_adapter(player, find_source(player, (Flow){item->to, item->from}, true));
        return true;
    case CAPTURE_STREAM:
        source = find_source(player, flow, raw || port == item->from.port);
        if (!source && player->playback->instrument)
            source = find_source(player, (Flow){item->to, item->from}, port == item->to.port);
        return !source || feed(player, source, item, error);
    default:
        if ((source = find_source(player, flow, false))) {
            player->gaps += item->after_gap;
            remove_source(player, source);
        }
        return true;
    }
}

static void add_notes(const Player *player, const CaptureReader *reader, const char *path, GPtrArray *notes)
{
    const struct {
        uint64_t count;
        const char *what;
    } losses[] = {
        {player->leftover, _("cut short in a packet; bytes left over")},
        {player->junk, _("bytes skipped that the adapter could not use")},
        {player->stray, _("frames skipped that are for another satellite")},
        {player->incomplete, _("packets dropped that lack a part")},
        {player->late, _("packets dropped as late copies")},
        {player->holes, _("places where frames are missing or damaged")},
        {player->gaps, _("gaps in TCP streams")},
        {player->not_kept, _("places where traffic was deleted, or the run could not keep it")},
        {capture_partial_count(reader), _("IP packets skipped that were captured only in part")},
        {capture_cut_segment_count(reader), _("packets are lost: TCP segments that the snapshot length cut short")},
        {missing_counts_total(&player->missing), _("packets that the sequence counts show to be missing")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(losses); i++)
        if (losses[i].count)
            g_ptr_array_add(notes,
                            g_strdup_printf("%s: %s: %" G_GUINT64_FORMAT, path, losses[i].what, losses[i].count));
}

bool playback_run(const Playback *playback, CaptureReader *reader, const char *path, GPtrArray *notes, GError **error)
{
    g_autoptr(GHashTable) sources = g_hash_table_new_full(flow_hash, flow_equal, g_free, NULL);
    g_autoptr(GError) damage = NULL;
    Player player = {.playback = playback, .sources = sources, .only_host = only_host(playback)};
    bool played = true;
    for (CaptureItem item; played && !player.error && capture_next(reader, &item, &damage);)
        played = play(&player, &item, capture_is_raw(reader), error);
    while (player.by_age.length)
        remove_source(&player, g_queue_peek_head(&player.by_age));
    if (damage && capture_is_cut_short(reader))
        g_ptr_array_add(notes, g_strdup(damage->message));
    else if (damage)
        player.error = g_steal_pointer(&damage);
    add_notes(&player, reader, path, notes);
    missing_counts_clear(&player.missing);
    if (player.error)
        g_propagate_error(played ? error : NULL, player.error);
    return played && !player.error;
}
