/* Puts segmented telemetry together: the first segment whole, then the data field of each later one. */
#pragma once

#include <satrun/map.h>
#include <satrun/plugin.h>

enum { HEADER = 6, COUNT_BITS = 14, COUNT_MASK = (1 << COUNT_BITS) - 1, STARTS_PACKET = 0x4000, ENDS_PACKET = 0x8000 };

/* Start with all zeros, and set the first three members. */
typedef struct {
    const SatrunHost *host;
    int64_t stale_after;
    size_t trailer; /* the size of the CRC that ends each segment, or 0 */
    SatrunMap unfinished;
    size_t held;
} Segments;

/* Takes any telemetry packet, as it would be delivered unjoined, and delivers what is whole. */
void segments_take(Segments *segments, const SatrunMessage *message, uint64_t sender);
/* Drops what is unfinished, as lost. */
void segments_forget(Segments *segments);
void segments_clear(Segments *segments);
