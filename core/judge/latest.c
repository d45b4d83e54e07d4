#include "judge/latest.h"

#include <string.h>

/* A short packet says nothing of the fields beyond its end, so longer ones stay behind it, up to this many. */
enum { MOST_KEPT = 4 };

struct Latest {
    Snapshot *spare;
    size_t count;
    Snapshot *newest[]; /* by packet index; `next` leads to older, longer packets */
};

Latest *latest_new(const Telemetry *telemetry)
{
    Latest *latest = g_malloc0(sizeof *latest + telemetry->packet_count * sizeof(Snapshot *));
    latest->count = telemetry->packet_count;
    return latest;
}

void snapshot_release(Snapshot *snapshot)
{
    if (!snapshot || --snapshot->references > 0)
        return;
    snapshot->next = snapshot->owner->spare;
    snapshot->owner->spare = snapshot;
}

static void drop_first(Snapshot **chain)
{
    Snapshot *first = *chain;
    *chain = first->next;
    snapshot_release(first);
}

void latest_free(Latest *latest)
{
    for (size_t i = 0; i < latest->count; i++)
        while (latest->newest[i])
            drop_first(&latest->newest[i]);
    for (Snapshot *next; latest->spare; latest->spare = next) {
        next = latest->spare->next;
        g_free(latest->spare);
    }
    g_free(latest);
}

static Snapshot *copy_packet(Latest *latest, const Packet *packet, Bytes data, Nanos at)
{
    Snapshot *copy = latest->spare;
    size_t capacity = copy ? copy->capacity : 0;
    if (copy)
        latest->spare = copy->next;
    if (!copy || capacity < data.size) {
        capacity = data.size;
        copy = g_realloc(copy, sizeof *copy + capacity);
    }
    uint8_t *bytes = (uint8_t *)(copy + 1);
    if (data.size)
        memcpy(bytes, data.data, data.size);
    *copy = (Snapshot){packet, at, -1, {bytes, data.size}, NULL, latest, capacity, 1};
    return copy;
}

Snapshot *latest_store(Latest *latest, const Packet *packet, Bytes data, Nanos at)
{
    Snapshot **chain = &latest->newest[packet->index];
    if (*chain && (*chain)->at > at) /* its last fragment came after a whole newer packet */
        return copy_packet(latest, packet, data, at);
    Nanos interval = *chain ? at - (*chain)->at : -1;
    while (*chain && (*chain)->data.size <= data.size)
        drop_first(chain);

    Snapshot *copy = copy_packet(latest, packet, data, at);
    copy->interval = interval;
    copy->references++;
    copy->next = *chain;
    *chain = copy;
    for (int kept = 0; *chain && kept < MOST_KEPT; kept++)
        chain = &(*chain)->next;
    if (*chain)
        drop_first(chain);
    return copy;
}

Snapshot *latest_of(const Latest *latest, const Packet *packet)
{
    return latest->newest[packet->index];
}

Snapshot *latest_with(const Latest *latest, const Parameter *parameter)
{
    Snapshot *snapshot = latest_of(latest, parameter->packet);
    while (snapshot && parameter_count(parameter, snapshot->data) == 0)
        snapshot = snapshot->next;
    return snapshot;
}

void held_set(Held *held, Snapshot *from, Reading reading)
{
    if (from)
        from->references++;
    snapshot_release(held->from);
    *held = (Held){from, reading};
}
