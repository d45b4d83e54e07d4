/* Tells a late copy of a space packet from a new one. The sequence count alone cannot: it skips where packets are
 * filtered on board, and starts again when the satellite does. So the contents are remembered too. */
#pragma once

#include <satrun/plugin.h>
#include <stdbool.h>

enum { COUNT_MASK = 0x3FFF, HISTORY_DEPTH = 1024 };

/* Of one APID. All zeros at first. */
typedef struct {
    bool started, counts;
    uint8_t zeros; /* packets before the count left 0 */
    uint16_t count;
    int64_t time;
    uint32_t marks[HISTORY_DEPTH]; /* by sequence count: a packet's hash, or that the count was skipped */
} History;

typedef enum { PACKET_NEXT, PACKET_AFTER_GAP, PACKET_LATE } Arrival;

/* Remembers the packet, unless it is late. After `stale_after` with nothing new, no packet is late. */
Arrival history_add(History *history, SatrunBytes packet, int64_t time, int64_t stale_after);
