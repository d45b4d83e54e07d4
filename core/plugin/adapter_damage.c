/* Tells the stream filters of junk that may have been a frame. Fill is not: the same two bytes over and over, such as
 * line ends, or a short trailer after a datagram's frames. Nor is the start of a stream, which may begin in the middle
 * of a frame. */
#include "plugin/adapter_private.h"

enum { LONGEST_TRAILER = 4 };

static AdapterChannel *receiving_channel(const Adapter *adapter)
{
    bool has_telemetry = adapter->role != SATRUN_FRONT_END && !adapter->overhears;
    return has_telemetry && adapter->receiving < adapter->channels->len
               ? &g_array_index(adapter->channels, AdapterChannel, adapter->receiving)
               : NULL;
}

/* True if all of it goes on as the junk began. */
static bool add_junk(AdapterChannel *channel, Bytes junk)
{
    bool is_fill = true;
    for (size_t i = 0, at = channel->junk_size; is_fill && i < junk.size; i++, at++) {
        if (at < sizeof channel->fill)
            channel->fill[at] = junk.data[i];
        is_fill = junk.data[i] == channel->fill[at % sizeof channel->fill];
    }
    channel->junk_size += junk.size;
    return is_fill;
}

static void take_junk(Adapter *adapter, AdapterChannel *channel, Bytes junk, Nanos time)
{
    if (add_junk(channel, junk) || channel->damage_told)
        return;
    channel->damage_told = true;
    for (guint i = 0; i < adapter->links->len; i++) {
        const AdapterLink *link = &g_array_index(adapter->links, AdapterLink, i);
        if (link->telemetry_channel == adapter->receiving)
            stream_filter_note_damage(link->filter, adapter->sender, time);
    }
}

void adapter_note_taken(Adapter *adapter, const SatrunInput *input, size_t size, bool is_junk)
{
    AdapterChannel *channel = receiving_channel(adapter);
    if (!channel)
        return;
    if (!is_junk) {
        channel->has_had_frame = true;
        channel->damage_told = false;
        channel->junk_size = 0;
    } else if (input->datagram || channel->has_had_frame) {
        take_junk(adapter, channel, (Bytes){input->bytes.data, size}, input->time);
    }
}

void adapter_note_rest(Adapter *adapter, Bytes datagram, size_t taken, Nanos time)
{
    AdapterChannel *channel = receiving_channel(adapter);
    adapter->counters.junk_bytes += datagram.size - taken;
    if (!channel)
        return;
    if (datagram.size - taken > (taken && !channel->junk_size ? LONGEST_TRAILER : 0))
        take_junk(adapter, channel, (Bytes){datagram.data + taken, datagram.size - taken}, time);
    channel->junk_size = 0;
}
