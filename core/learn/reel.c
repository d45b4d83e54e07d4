#include "learn/reel.h"

Reel *reel_new(void)
{
    Reel *reel = g_new0(Reel, 1);
    reel->sides[SIDE_BEFORE].stride = reel->sides[SIDE_AFTER].stride = 1;
    return reel;
}

void reel_free(Reel *reel)
{
    for (Strip *strip = reel->sides; strip < reel->sides + SIDE_COUNT; strip++)
        for (size_t i = 0; i < strip->count; i++)
            held_clear(&strip->frames[i].packet);
    g_free(reel->moved);
    g_free(reel);
}

/* A byte that moves before the command is written off whole, or noise would make every packet notable. */
static bool note_moves(Reel *reel, Side side, Bytes data)
{
    const Strip *first = &reel->sides[reel->sides[SIDE_BEFORE].count ? SIDE_BEFORE : SIDE_AFTER];
    if (!first->count) {
        reel->moved = g_malloc0(reel->size = data.size);
        return false;
    }
    Bytes reference = strip_packet(first, 0)->data;
    bool novel = false;
    for (size_t i = 0, size = MIN(MIN(data.size, reference.size), reel->size); i < size; i++) {
        uint8_t bits = (data.data[i] ^ reference.data[i]) & ~reel->moved[i];
        if (bits) {
            reel->moved[i] |= side == SIDE_BEFORE ? 0xFF : bits;
            novel = true;
        }
    }
    return novel;
}

/* Lets go of the frames from `first` on that are neither notable nor on the stride. */
static void thin(Strip *strip, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < strip->count; i++) {
        if (strip->frames[i].notable || strip->frames[i].ordinal % strip->stride == 0)
            strip->frames[kept++] = strip->frames[i];
        else
            held_clear(&strip->frames[i].packet);
    }
    strip->count = kept;
}

void reel_add(Reel *reel, Side side, Snapshot *snapshot)
{
    Strip *strip = &reel->sides[side];
    bool notable = note_moves(reel, side, snapshot->data) && strip->notable < REEL_MOST_NOTABLE;
    bool full = strip->seen / strip->stride >= REEL_MOST_SPREAD;
    strip->stride <<= full;
    thin(strip, full || !strip->count ? 0 : strip->count - 1);
    ReelFrame *frame = &strip->frames[strip->count++];
    *frame = (ReelFrame){.ordinal = strip->seen++, .notable = notable};
    strip->notable += notable;
    held_set(&frame->packet, snapshot, (Reading){0});
}
