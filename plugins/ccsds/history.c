#include "history.h"

#include <satrun/bytes.h>

/* Hashes are odd, so they equal no other mark. */
enum { SKIPPED = 2, MOST_OVERTAKEN = 64, MOST_AT_ZERO = 4 };

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash ^ hash >> 32 ^ word) * UINT64_C(0x9E3779B97F4A7C15);
}

static uint64_t mix_word(uint64_t hash, const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return mix(hash, word);
}

/* In four lanes, since each multiplication of one lane waits for the one before. */
static uint32_t hash_packet(SatrunBytes packet)
{
    const uint8_t *at = packet.data, *end = at + packet.size;
    uint64_t a = 1, b = 2, c = 3, d = 4;
    for (; end - at >= 32; at += 32) {
        a = mix_word(a, at);
        b = mix_word(b, at + 8);
        c = mix_word(c, at + 16);
        d = mix_word(d, at + 24);
    }
    uint64_t hash = mix(mix(mix(mix(0, a), b), c), d);
    for (; end - at >= 8; at += 8)
        hash = mix_word(hash, at);
    return (uint32_t)(mix(hash, satrun_get_le(at, end - at)) >> 32) | 1;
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
