#include "judge/packet_cache.h"

#include <string.h>

/* A short packet says nothing of the fields beyond its end, so longer ones stay behind it, up to this many. */
enum { MOST_KEPT = 4 };

struct PacketCache {
    CachedPacket *spare;
    size_t count;
    CachedPacket *newest[]; /* by packet index; `next` leads to older, longer packets */
};

PacketCache *packet_cache_new(const Telemetry *telemetry)
{
    PacketCache *cache = g_malloc0(sizeof *cache + telemetry->packet_count * sizeof(CachedPacket *));
    cache->count = telemetry->packet_count;
    return cache;
}

void cached_packet_release(CachedPacket *cached)
{
    if (!cached || --cached->references > 0)
        return;
    cached->next = cached->owner->spare;
    cached->owner->spare = cached;
}

static void drop_first(CachedPacket **chain)
{
    CachedPacket *first = *chain;
    *chain = first->next;
    cached_packet_release(first);
}

void packet_cache_free(PacketCache *cache)
{
    for (size_t i = 0; i < cache->count; i++)
        while (cache->newest[i])
            drop_first(&cache->newest[i]);
    for (CachedPacket *next; cache->spare; cache->spare = next) {
        next = cache->spare->next;
        g_free(cache->spare);
    }
    g_free(cache);
}

static CachedPacket *copy_packet(PacketCache *cache, const Packet *packet, Bytes data, Nanos at)
{
    CachedPacket *copy = cache->spare;
    size_t capacity = copy ? copy->capacity : 0;
    if (copy)
        cache->spare = copy->next;
    if (!copy || capacity < data.size) {
        capacity = data.size;
        copy = g_realloc(copy, sizeof *copy + capacity);
    }
    uint8_t *bytes = (uint8_t *)(copy + 1);
    if (data.size)
        memcpy(bytes, data.data, data.size);
    *copy = (CachedPacket){packet, at, -1, {bytes, data.size}, 0, NULL, cache, capacity, 1};
    return copy;
}

CachedPacket *packet_cache_store(PacketCache *cache, const Packet *packet, Bytes data, Nanos at)
{
    CachedPacket **chain = &cache->newest[packet->index];
    if (*chain && (*chain)->at > at) /* its last fragment came after a whole newer packet */
        return copy_packet(cache, packet, data, at);
    Nanos interval = *chain ? at - (*chain)->at : -1;
    while (*chain && (*chain)->data.size <= data.size)
        drop_first(chain);

    CachedPacket *copy = copy_packet(cache, packet, data, at);
    copy->interval = interval;
    copy->references++;
    copy->next = *chain;
    *chain = copy;
    for (int kept = 0; *chain && kept < MOST_KEPT; kept++)
        chain = &(*chain)->next;
    if (*chain)
        drop_first(chain);
    return copy;
}

CachedPacket *packet_cache_of(const PacketCache *cache, const Packet *packet)
{
    return cache->newest[packet->index];
}

CachedPacket *packet_cache_with(const PacketCache *cache, const Parameter *parameter)
{
    CachedPacket *cached = packet_cache_of(cache, parameter->packet);
    while (cached && parameter_count(parameter, cached->data) == 0)
        cached = cached->next;
    return cached;
}

void kept_reading_set(KeptReading *kept, CachedPacket *from, Reading reading)
{
    if (from)
        from->references++;
    cached_packet_release(kept->from);
    *kept = (KeptReading){from, reading};
}
