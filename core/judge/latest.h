/* The latest-packet cache of one link. Packets are shared by counting references, and their buffers are reused. */
#pragma once

#include "dictionary/telemetry.h"

typedef struct Latest Latest;

typedef struct Snapshot {
    const Packet *packet;
    Nanos at;
    Nanos interval; /* since the one before it of its kind, or -1 */
    Bytes data;
    /* The cache's own. */
    struct Snapshot *next;
    Latest *owner;
    size_t capacity;
    unsigned references;
} Snapshot;

/* A reading, with the packet that its text or bytes point into. All zeros is no value. */
typedef struct {
    Snapshot *from;
    Reading reading;
} Held;

Latest *latest_new(const Telemetry *telemetry);
/* Every snapshot must have been released. */
void latest_free(Latest *latest);

/* Copies a packet in. The caller releases the result. */
Snapshot *latest_store(Latest *latest, const Packet *packet, Bytes data, Nanos at);
/* The newest packet that has a value of the parameter, or NULL. It is borrowed until the next store. */
Snapshot *latest_with(const Latest *latest, const Parameter *parameter);
/* The newest packet of this kind, likewise. */
Snapshot *latest_of(const Latest *latest, const Packet *packet);

void snapshot_release(Snapshot *snapshot);
/* Replaces what is held. `from` may be NULL. */
void held_set(Held *held, Snapshot *from, Reading reading);

static inline void held_clear(Held *held)
{
    held_set(held, NULL, (Reading){0});
}
