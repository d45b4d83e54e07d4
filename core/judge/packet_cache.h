/* The latest-packet cache of one link. Packets are shared by counting references, and their buffers are reused. */
#pragma once

#include "dictionary/telemetry.h"

typedef struct PacketCache PacketCache;

typedef struct CachedPacket {
    const Packet *packet;
    Nanos at;
    Nanos interval; /* since the one before it of its kind, or -1 */
    Bytes data;
    int link; /* its judge sets this */
    /* The cache's own. */
    struct CachedPacket *next;
    PacketCache *owner;
    size_t capacity;
    unsigned references;
} CachedPacket;

/* A reading, with the packet that its text or bytes point into. All zeros is no value. */
typedef struct {
    CachedPacket *from;
    Reading reading;
} KeptReading;

PacketCache *packet_cache_new(const Telemetry *telemetry);
/* Every cached packet must have been released. */
void packet_cache_free(PacketCache *cache);

/* Copies a packet in. The caller releases the result. */
CachedPacket *packet_cache_store(PacketCache *cache, const Packet *packet, Bytes data, Nanos at);
/* The newest packet that has a value of the parameter, or NULL. It is borrowed until the next store. */
CachedPacket *packet_cache_with(const PacketCache *cache, const Parameter *parameter);
/* The newest packet of this kind, likewise. */
CachedPacket *packet_cache_of(const PacketCache *cache, const Packet *packet);

void cached_packet_release(CachedPacket *cached);
/* Replaces what is held. `from` may be NULL. */
void kept_reading_set(KeptReading *kept, CachedPacket *from, Reading reading);

static inline void kept_reading_clear(KeptReading *kept)
{
    kept_reading_set(kept, NULL, (Reading){0});
}
