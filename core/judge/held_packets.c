#include "judge/held_packets.h"

/* Repeating a held packet more often than this would only cost time. */
#define HELD_EVERY (20 * NANOS_PER_MILLI)

typedef enum {
    DOUBT_NONE,
    DOUBT_OPEN,   /* a frame was damaged, and no count has shown yet whose it was */
    DOUBT_LASTING /* its id's count has skipped too, so only the packet itself can end the doubt */
} Doubt;

typedef struct {
    const Packet *packet;
    Doubt doubt;
} HeldState;

HeldPackets held_packets_make(void)
{
    return (HeldPackets){.states = g_array_new(FALSE, FALSE, sizeof(HeldState))};
}

void held_packets_clear(HeldPackets *held)
{
    g_array_unref(held->states);
}

void held_packets_note(HeldPackets *held, const Packet *packet, Nanos at)
{
    held->heard = at;
    held->next = 0;
    if (!packet || packet->kind != PACKET_HELD)
        return;
    guint index = 0;
    while (index < held->states->len && g_array_index(held->states, HeldState, index).packet != packet)
        index++;
    g_array_set_size(held->states, MAX(held->states->len, index + 1));
    /* The stream filter may have kept it waiting, while a later frame was damaged. */
    g_array_index(held->states, HeldState, index) = (HeldState){packet, at < held->damaged ? DOUBT_OPEN : DOUBT_NONE};
}

void held_packets_note_loss(HeldPackets *held, Nanos at)
{
    held->lost = MAX(held->lost, at);
}

void held_packets_note_damage(HeldPackets *held, uint32_t id, StreamChange change, Nanos at)
{
    if (change == STREAM_DAMAGED)
        held->damaged = at;
    for (guint i = 0; i < held->states->len; i++) {
        HeldState *state = &g_array_index(held->states, HeldState, i);
        if (id != STREAM_EVERY_ID && id != state->packet->id)
            continue;
        if (state->doubt == DOUBT_NONE && change == STREAM_DAMAGED)
            state->doubt = DOUBT_OPEN;
        else if (state->doubt == DOUBT_OPEN && change != STREAM_DAMAGED)
            state->doubt = change == STREAM_WHOLE ? DOUBT_NONE : DOUBT_LASTING;
    }
}

CachedPacket *held_packets_next(HeldPackets *held, const PacketCache *cache)
{
    while (held->next < held->states->len) {
        const HeldState *state = &g_array_index(held->states, HeldState, held->next++);
        CachedPacket *cached = packet_cache_of(cache, state->packet);
        if (state->doubt == DOUBT_NONE && held->heard - cached->at >= HELD_EVERY && cached->at >= held->lost)
            return cached;
    }
    return NULL;
}
