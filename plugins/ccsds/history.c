#include "history.h"

#include <satrun/bytes.h>

/* Hashes are odd, so they equal no other mark. */
enum { SKIPPED = 2, MOST_OVERTAKEN = 64, MOST_AT_ZERO = 4 };

static uint32_t hash_packet(SatrunBytes packet)
{
    const uint64_t mixer = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t hash = 0, word;
    size_t at = 0;
    for (; at + sizeof word <= packet.size; at += sizeof word) {
        memcpy(&word, packet.data + at, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * mixer;
    }
    hash = (hash ^ hash >> 32 ^ satrun_get_le(packet.data + at, packet.size - at)) * mixer;
    return (uint32_t)(hash >> 32) | 1;
}

Arrival history_add(History *history, SatrunBytes packet, int64_t time, int64_t stale_after)
{
    unsigned count = satrun_get_be(packet.data + 2, 2) & COUNT_MASK;
    unsigned ahead = (count - history->count) & COUNT_MASK, behind = (history->count - count) & COUNT_MASK;
    uint32_t hash = hash_packet(packet), *mark = &history->marks[count % HISTORY_DEPTH];

    /* Some senders leave the count at 0, and their equal packets are news. Until that shows, those are copies. */
    history->counts |= count != 0;
    history->zeros += !history->counts && history->zeros <= MOST_AT_ZERO;
    bool numbered = history->counts || history->zeros <= MOST_AT_ZERO;
    if (history->started && numbered && time - history->time <= stale_after &&
        ((*mark == hash && behind < HISTORY_DEPTH) || (*mark == SKIPPED && behind <= MOST_OVERTAKEN)))
        return PACKET_LATE;

    bool gap = history->started && ahead > 1;
    for (unsigned back = 1; gap && ahead <= MOST_OVERTAKEN && back < ahead; back++)
        history->marks[(count - back) % HISTORY_DEPTH] = SKIPPED;
    *mark = hash;
    history->started = true;
    history->count = count;
    history->time = time;
    return gap ? PACKET_AFTER_GAP : PACKET_NEXT;
}
