/* The packets of one kind that came before a command, and after it. It keeps an even spread of them, the newest, and
 * those in which a bit first moved, so its size is bounded and no packet is decoded as it comes. */
#pragma once

#include "judge/packet_cache.h"

enum {
    PACKET_HISTORY_MOST_SPREAD = 48,
    PACKET_HISTORY_MOST_NOTABLE = 16,
    PACKET_HISTORY_MOST_FRAMES = PACKET_HISTORY_MOST_SPREAD + PACKET_HISTORY_MOST_NOTABLE + 1
};

typedef enum { SIDE_BEFORE, SIDE_AFTER, SIDE_COUNT } Side;

typedef struct {
    KeptReading packet;
    uint64_t ordinal;
    bool notable;
} PacketHistoryFrame;

typedef struct {
    PacketHistoryFrame frames[PACKET_HISTORY_MOST_FRAMES];
    size_t count, notable;
    uint64_t seen, stride;
} Strip;

typedef struct {
    Strip sides[SIDE_COUNT];
    uint8_t *moved; /* the bits that have differed from the first packet's */
    size_t size;
} PacketHistory;

PacketHistory *packet_history_new(void);
void packet_history_free(PacketHistory *history);
void packet_history_add(PacketHistory *history, Side side, CachedPacket *cached);

static inline const CachedPacket *strip_packet(const Strip *strip, size_t index)
{
    return strip->frames[index].packet.from;
}
