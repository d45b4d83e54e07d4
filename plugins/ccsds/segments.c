#include "segments.h"

#include <satrun/bytes.h>
#include <satrun/crc.h>
#include <stdbool.h>

enum { MOST_STREAMS = 4096 };

/* Of one APID from one host. */
typedef struct {
    uint8_t *data; /* NULL between packets */
    size_t size, capacity;
    uint32_t first_count, last_count;
    int64_t first_time, last_time;
} Unfinished;

static void release(Segments *segments, Unfinished *packet)
{
    segments->held -= packet->size;
    free(packet->data);
    *packet = (Unfinished){0};
}

static void note_loss(const SatrunHost *host)
{
    host->count(host, SATRUN_INCOMPLETE, 1);
    host->lost(host, 0);
}

static void drop(Segments *segments, Unfinished *packet)
{
    if (!packet || !packet->data)
        return;
    release(segments, packet);
    note_loss(segments->host);
}

static bool append(Segments *segments, Unfinished *packet, const SatrunMessage *segment, size_t from)
{
    size_t size = segment->data.size - from;
    size -= segment->data.size >= HEADER + segments->trailer ? segments->trailer : 0;
    if (size + segments->trailer > SATRUN_MAX_MESSAGE - segments->held)
        return false;
    if (!packet->data || packet->size + size + segments->trailer > packet->capacity) {
        size_t capacity = 2 * (packet->size + size) + HEADER;
        uint8_t *larger = realloc(packet->data, capacity);
        if (!larger)
            return false;
        packet->data = larger;
        packet->capacity = capacity;
    }
    memcpy(packet->data + packet->size, segment->data.data + from, size);
    packet->size += size;
    segments->held += size;
    packet->last_count = segment->sequence;
    packet->last_time = segment->time;
    return true;
}

static void start(Segments *segments, Unfinished *packet, const SatrunMessage *segment, uint64_t key)
{
    if (!packet && segments->unfinished.count == MOST_STREAMS) {
        segments_forget(segments);
        satrun_map_clear(&segments->unfinished);
    }
    if (!packet)
        packet = satrun_map_add(&segments->unfinished, key, sizeof *packet);
    if (!packet || !append(segments, packet, segment, 0)) {
        note_loss(segments->host);
        return;
    }
    packet->first_count = segment->sequence;
    packet->first_time = segment->time;
}

/* Makes it the packet that it would have been without segments, and returns its size. */
static size_t finish(const Segments *segments, const Unfinished *packet)
{
    size_t size = packet->size + segments->trailer, length = size - HEADER - 1;
    satrun_put_be(packet->data + 2, 2, STARTS_PACKET | ENDS_PACKET | packet->first_count);
    satrun_put_be(packet->data + 4, 2, length < UINT16_MAX ? length : UINT16_MAX);
    if (segments->trailer)
        satrun_put_be(packet->data + packet->size, segments->trailer, satrun_crc16(packet->data, packet->size));
    return size;
}

static void deliver(Segments *segments, Unfinished *packet, SatrunMessage message)
{
    const SatrunHost *host = segments->host;
    message.sequence = packet->first_count;
    message.time = packet->first_time;
    message.data = (SatrunBytes){packet->data, finish(segments, packet)};
    message.later_segment = 0;
    host->deliver(host, &message);
    message.data.size = 0;
    message.later_segment = SATRUN_JOINED;
    while (message.sequence != packet->last_count) {
        message.sequence = (message.sequence + 1) & COUNT_MASK;
        host->deliver(host, &message);
    }
    release(segments, packet);
}

void segments_take(Segments *segments, const SatrunMessage *message, uint64_t sender)
{
    uint64_t key = sender * UINT64_C(0x9E3779B97F4A7C15) + message->id,
             flags = satrun_get_be(message->data.data + 2, 2);
    Unfinished *packet = satrun_map_find(&segments->unfinished, key);
    bool is_open = packet && packet->data && message->time - packet->last_time <= segments->stale_after;
    uint32_t step = is_open ? (message->sequence - packet->last_count) & COUNT_MASK : 0;
    if (is_open && step == 0 && message->later_segment) {
        segments->host->count(segments->host, SATRUN_LATE_COPIES, 1);
    } else if (step == 1 && message->later_segment && append(segments, packet, message, HEADER)) {
        if (flags & ENDS_PACKET)
            deliver(segments, packet, *message);
    } else {
        drop(segments, packet);
        if (!message->later_segment && !(flags & ENDS_PACKET))
            start(segments, packet, message, key);
        else
            segments->host->deliver(segments->host, message);
    }
}

void segments_forget(Segments *segments)
{
    for (size_t i = 0; i < segments->unfinished.capacity; i++)
        drop(segments, segments->unfinished.slots[i].block);
}

void segments_clear(Segments *segments)
{
    for (size_t i = 0; i < segments->unfinished.capacity; i++)
        if (segments->unfinished.slots[i].block)
            release(segments, segments->unfinished.slots[i].block);
    satrun_map_clear(&segments->unfinished);
}
