/* What has become of the commands that an adapter has framed. This holds:
 * - A command's bytes go out again only in adapter_repeat, and only from its leaving until its reply or its step's end.
 * - Only a link's newest command can be in that state. Older ones that had no reply are kept, so that their frames are
 *   known when an adapter sends them as its own, as one built for ABI 1.0 has to. */
#include "plugin/layers.h"

enum {
    MOST_KEPT = 32,
    MOST_BYTES_KEPT = 4 << 20,
    MOST_REPEATS = 1000,
    SHORTEST_TO_SEARCH = 8, /* a shorter frame may stand in another, or be like it, by chance */
    MOST_CHANGED_BYTES = 3  /* a repeat flag or count, and a CRC-16 */
};
#define LEAST_WAIT (NANOS_PER_SECOND / 2)

/* One block. The frames' bytes follow their sizes. */
typedef struct {
    uint32_t id;
    uint64_t sequence;
    bool left, awaits_reply, answered, over, refusal_told;
    Nanos left_at;
    unsigned repeats;
    size_t size, count;
    size_t sizes[];
} KeptCommand;

static AdapterLink *link_at(const Adapter *adapter, uint32_t satellite)
{
    return &g_array_index(adapter->links, AdapterLink, satellite);
}

static AdapterChannel *command_channel(const Adapter *adapter, const AdapterLink *link)
{
    return link->command_channel == SATRUN_NO_CHANNEL
               ? NULL
               : &g_array_index(adapter->channels, AdapterChannel, link->command_channel);
}

static KeptCommand *find_command(const AdapterLink *link, uint64_t sequence)
{
    for (const GList *item = link->commands.head; item; item = item->next)
        if (((KeptCommand *)item->data)->sequence == sequence)
            return item->data;
    return NULL;
}

void adapter_forget_commands(AdapterLink *link)
{
    g_queue_clear_full(&link->commands, g_free);
}

void adapter_note_command(Adapter *adapter, const SatrunMessage *command, const Frames *frames, bool acknowledged)
{
    GQueue *commands = &link_at(adapter, command->satellite)->commands;
    if (commands->head && ((KeptCommand *)commands->head->data)->answered)
        g_free(g_queue_pop_head(commands));
    size_t bytes = 0;
    for (const GList *item = commands->head; item; item = item->next)
        bytes += ((KeptCommand *)item->data)->size;
    while (commands->length >= MOST_KEPT || (commands->length > 1 && bytes > MOST_BYTES_KEPT)) {
        g_autofree KeptCommand *oldest = g_queue_pop_tail(commands);
        bytes -= oldest->size;
    }
    KeptCommand *kept = g_malloc(sizeof *kept + frames->count * sizeof(size_t) + frames->bytes.size);
    *kept = (KeptCommand){command->id, frames->sequence,
                          .awaits_reply =
                              acknowledged || link_at(adapter, command->satellite)->traits.flags & SATRUN_REPLIES,
                          .size = frames->bytes.size, .count = frames->count};
    memcpy(kept->sizes, frames->sizes, frames->count * sizeof(size_t));
    memcpy(kept->sizes + frames->count, frames->bytes.data, frames->bytes.size);
    g_queue_push_head(commands, kept);
}

void adapter_note_reply(Adapter *adapter, const SatrunMessage *reply)
{
    KeptCommand *command = find_command(link_at(adapter, reply->satellite), reply->sequence);
    if (command && command->left && (!reply->id || reply->id == command->id))
        command->answered = true;
}

static void queue_change(Adapter *adapter, uint32_t satellite, uint32_t state, Nanos time)
{
    AdapterLink *link = link_at(adapter, satellite);
    const KeptCommand *command = g_queue_peek_head(&link->commands);
    const AdapterChannel *channel = command_channel(adapter, link);
    bool stalled = state == SATRUN_EXPIRED && link->connects && channel && channel->up &&
                   MAX(channel->heard_at, channel->changed_at) <= command->left_at &&
                   time - channel->commanded_at >= LEAST_WAIT;
    SatrunCommandChange change = {sizeof change,         state,   satellite,         command->id,
                                  link->command_channel, stalled, command->sequence, time};
    g_array_append_val(adapter->changes, change);
}

void adapter_command_left(Adapter *adapter, uint32_t satellite, Nanos time)
{
    AdapterLink *link = link_at(adapter, satellite);
    KeptCommand *command = g_queue_peek_head(&link->commands);
    if (!command || command->left || command->over)
        return;
    command->left = true;
    command->left_at = time;
    if (command_channel(adapter, link))
        command_channel(adapter, link)->commanded_at = time;
    queue_change(adapter, satellite, SATRUN_LEFT, time);
}

void adapter_command_over(Adapter *adapter, uint32_t satellite, Nanos time)
{
    AdapterLink *link = link_at(adapter, satellite);
    KeptCommand *command = g_queue_peek_head(&link->commands);
    if (!command || command->over)
        return;
    command->over = true;
    bool expired = command->awaits_reply && !command->answered;
    queue_change(adapter, satellite,
                 !command->left ? SATRUN_WITHDRAWN
                 : expired      ? SATRUN_EXPIRED
                                : SATRUN_FINISHED,
                 time);
}

static bool repeat_command(Adapter *adapter, uint32_t satellite, KeptCommand *command, Bytes frame)
{
    bool refused = !command->left || command->answered || command->over || command->repeats == MOST_REPEATS;
    if (!adapter->events.repeat || (refused && command->refusal_told))
        return false;
    command->refusal_told |= refused;
    Frames wire = {frame, &frame.size, .count = 1};
    if (!refused && !layers_wrap_own(adapter, adapter->caller_depth, &frame, &wire))
        return false;
    uint32_t outer = active_plugin_enter(NULL);
    bool sent = true;
    for (size_t i = 0, at = 0; sent && i < wire.count; at += wire.sizes[i++]) {
        Bytes part = {at ? wire.bytes.data + at : wire.bytes.data, wire.sizes[i]};
        sent = adapter->events.repeat(adapter->context, &(CommandRepeat){satellite, command->sequence, part, refused});
    }
    active_plugin_leave(outer);
    command->repeats += sent;
    return sent;
}

bool adapter_repeat(Adapter *adapter, uint32_t satellite, uint64_t sequence, Bytes frame)
{
    KeptCommand *command = find_command(link_at(adapter, satellite), sequence);
    return command && repeat_command(adapter, satellite, command, frame);
}

static bool is_alike(const uint8_t *one, const uint8_t *other, size_t size)
{
    size_t changed = 0;
    for (size_t i = 0; i < size && changed <= MOST_CHANGED_BYTES; i++)
        changed += one[i] != other[i];
    return changed <= MOST_CHANGED_BYTES;
}

static bool has_frame_of(Bytes sent, const KeptCommand *command, bool roughly)
{
    const uint8_t *frame = (const uint8_t *)(command->sizes + command->count);
    for (size_t i = 0; i < command->count; frame += command->sizes[i++]) {
        size_t size = command->sizes[i];
        bool searched = size >= SHORTEST_TO_SEARCH;
        if (roughly ? searched && size == sent.size && !command->answered && is_alike(sent.data, frame, size)
                    : (searched || size == sent.size) && memmem(sent.data, sent.size, frame, size))
            return true;
    }
    return false;
}

static bool catch_repeat(Adapter *adapter, uint32_t channel, Bytes frame, bool roughly)
{
    for (uint32_t satellite = 0; satellite < adapter->links->len; satellite++) {
        const AdapterLink *link = link_at(adapter, satellite);
        if (link->command_channel != channel || link->traits.flags & SATRUN_SENDS_ALIKE)
            continue;
        /* Of commands that are alike, it must be taken for the one that may not go out. */
        for (const GList *item = roughly ? link->commands.tail : link->commands.head; item;
             item = roughly ? item->prev : item->next)
            if (has_frame_of(frame, item->data, roughly)) {
                repeat_command(adapter, satellite, item->data, frame);
                return true;
            }
    }
    return false;
}

bool adapter_catch_repeat(Adapter *adapter, uint32_t channel, Bytes frame)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(frame.data, frame.size);
    guint hash = g_bytes_hash(bytes);
    /* A keep-alive stays one, even once a command has had the same bytes. */
    for (size_t i = 0; i < MIN(adapter->own_frame_count, OWN_FRAMES_KNOWN); i++)
        if (adapter->own_frames[i] == hash)
            return false;
    /* A guess must never keep a log-in from going out. */
    bool ready = !adapter->logs_in || g_array_index(adapter->channels, AdapterChannel, channel).logged_in;
    if (catch_repeat(adapter, channel, frame, false) || (ready && catch_repeat(adapter, channel, frame, true)))
        return true;
    adapter->own_frames[adapter->own_frame_count++ % OWN_FRAMES_KNOWN] = hash;
    return false;
}
