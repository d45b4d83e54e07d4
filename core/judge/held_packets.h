/* A held packet is sent only when it changes, so other packets on its link speak for it. This follows what one link has
 * lost or damaged since each came. */
#pragma once

#include "judge/packet_cache.h"
#include "plugin/stream_filter.h"

typedef struct {
    GArray *states;
    guint next;        /* to repeat */
    Nanos heard, lost; /* when a packet last came, and when some were last lost */
    Nanos damaged;     /* when a damaged frame last came */
} HeldPackets;

HeldPackets held_packets_make(void);
void held_packets_clear(HeldPackets *held);

/* For each packet on the link, with NULL for one that the dictionary does not know. */
void held_packets_note(HeldPackets *held, const Packet *packet, Nanos at);
void held_packets_note_loss(HeldPackets *held, Nanos at);
void held_packets_note_damage(HeldPackets *held, uint32_t id, StreamChange change, Nanos at);
/* The next that is due to be repeated at `heard`, and whose change cannot have been lost or damaged. NULL after the
 * last. */
CachedPacket *held_packets_next(HeldPackets *held, const PacketCache *cache);
