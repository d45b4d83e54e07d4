/* The packets of one kind that came before a command, and after it. It keeps an even spread of them, the newest, and
 * those in which a bit first moved, so its size is bounded and no packet is decoded as it comes. */
#pragma once

#include "judge/latest.h"

enum { REEL_MOST_SPREAD = 48, REEL_MOST_NOTABLE = 16, REEL_MOST_FRAMES = REEL_MOST_SPREAD + REEL_MOST_NOTABLE + 1 };

typedef enum { SIDE_BEFORE, SIDE_AFTER, SIDE_COUNT } Side;

typedef struct {
    Held packet;
    uint64_t ordinal;
    bool notable;
} ReelFrame;

typedef struct {
    ReelFrame frames[REEL_MOST_FRAMES];
    size_t count, notable;
    uint64_t seen, stride;
} Strip;

typedef struct {
    Strip sides[SIDE_COUNT];
    uint8_t *moved; /* the bits that have differed from the first packet's */
    size_t size;
} Reel;

Reel *reel_new(void);
void reel_free(Reel *reel);
void reel_add(Reel *reel, Side side, Snapshot *snapshot);

static inline const Snapshot *strip_packet(const Strip *strip, size_t index)
{
    return strip->frames[index].packet.from;
}
