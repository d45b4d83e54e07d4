/* Joins the fragments of IP packets. */
#include "capture/capture_private.h"

enum { MOST_PENDING = 256, UNIT = 8, MOST_WAIT_SECONDS = 30 };

typedef struct {
    Flow flow;
    uint32_t id;
    uint8_t protocol;
    Nanos since;
    size_t size;  /* 0 until the last fragment has come */
    size_t units; /* how many of `filled` are, from the first */
    bool filled[MOST_IP_SIZE / UNIT + 2];
    uint8_t bytes[MOST_IP_SIZE];
} Pending;

struct Fragments {
    GPtrArray *pending; /* oldest first */
    Pending *completed;
    size_t given_up;
};

Fragments *fragments_new(void)
{
    Fragments *fragments = g_new0(Fragments, 1);
    fragments->pending = g_ptr_array_new_with_free_func(g_free);
    return fragments;
}

void fragments_free(Fragments *fragments)
{
    g_ptr_array_unref(fragments->pending);
    g_free(fragments->completed);
    g_free(fragments);
}

static void give_up_oldest(Fragments *fragments)
{
    g_ptr_array_remove_index(fragments->pending, 0);
    fragments->given_up++;
}

static guint find_pending(Fragments *fragments, const IpPacket *packet, Nanos time)
{
    GPtrArray *all = fragments->pending;
    /* Ids come round again, and a packet must not be made of two. */
    while (all->len && time - ((Pending *)all->pdata[0])->since > MOST_WAIT_SECONDS * NANOS_PER_SECOND)
        give_up_oldest(fragments);
    for (guint i = all->len; i--;) {
        const Pending *pending = all->pdata[i];
        if (pending->id == packet->id && pending->protocol == packet->protocol &&
            flow_equal(&pending->flow, &packet->flow))
            return i;
    }
    if (all->len == MOST_PENDING)
        give_up_oldest(fragments);
    Pending *pending = g_new(Pending, 1);
    memset(pending, 0, offsetof(Pending, bytes));
    pending->flow = packet->flow;
    pending->id = packet->id;
    pending->protocol = packet->protocol;
    pending->since = time;
    g_ptr_array_add(all, pending);
    return all->len - 1;
}

bool fragments_add(Fragments *fragments, IpPacket *packet, Nanos time)
{
    guint index = find_pending(fragments, packet, time);
    Pending *pending = fragments->pending->pdata[index];
    size_t end = packet->offset + packet->payload.size;
    if (packet->cut || end > MOST_IP_SIZE || (packet->more_fragments && end % UNIT))
        return false;
    memcpy(pending->bytes + packet->offset, packet->payload.data, packet->payload.size);
    memset(pending->filled + packet->offset / UNIT, true, (packet->payload.size + UNIT - 1) / UNIT);
    pending->size = packet->more_fragments || pending->size ? pending->size : end;
    while (pending->filled[pending->units])
        pending->units++;
    if (!pending->size || pending->units * UNIT < pending->size)
        return false;
    g_free(fragments->completed);
    fragments->completed = g_ptr_array_steal_index(fragments->pending, index);
    packet->payload = (Bytes){pending->bytes, pending->size};
    return true;
}

size_t fragments_incomplete(const Fragments *fragments)
{
    return fragments->given_up + fragments->pending->len;
}
