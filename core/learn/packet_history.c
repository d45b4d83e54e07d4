#include "learn/packet_history.h"

PacketHistory *packet_history_new(void)
{
    PacketHistory *history = g_new0(PacketHistory, 1);
    history->sides[SIDE_BEFORE].stride = history->sides[SIDE_AFTER].stride = 1;
    return history;
}

void packet_history_free(PacketHistory *history)
{
    for (Strip *strip = history->sides; strip < history->sides + SIDE_COUNT; strip++)
        for (size_t i = 0; i < strip->count; i++)
            kept_reading_clear(&strip->frames[i].packet);
    g_free(history->moved);
    g_free(history);
}

/* A byte that moves before the command is written off whole, or noise would make every packet notable. */
static bool note_moves(PacketHistory *history, Side side, Bytes data)
{
    const Strip *first = &history->sides[history->sides[SIDE_BEFORE].count ? SIDE_BEFORE : SIDE_AFTER];
    if (!first->count) {
        history->moved = g_malloc0(history->size = data.size);
        return false;
    }
    Bytes reference = strip_packet(first, 0)->data;
    bool novel = false;
    for (size_t i = 0, size = MIN(MIN(data.size, reference.size), history->size); i < size; i++) {
        uint8_t bits = (data.data[i] ^ reference.data[i]) & ~history->moved[i];
        if (bits) {
            history->moved[i] |= side == SIDE_BEFORE ? 0xFF : bits;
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
            kept_reading_clear(&strip->frames[i].packet);
    }
    strip->count = kept;
}

void packet_history_add(PacketHistory *history, Side side, CachedPacket *cached)
{
    Strip *strip = &history->sides[side];
    bool notable = note_moves(history, side, cached->data) && strip->notable < PACKET_HISTORY_MOST_NOTABLE;
    bool full = strip->seen / strip->stride >= PACKET_HISTORY_MOST_SPREAD;
    strip->stride <<= full;
    thin(strip, full || !strip->count ? 0 : strip->count - 1);
    PacketHistoryFrame *frame = &strip->frames[strip->count++];
    *frame = (PacketHistoryFrame){.ordinal = strip->seen++, .notable = notable};
    strip->notable += notable;
    kept_reading_set(&frame->packet, cached, (Reading){0});
}
