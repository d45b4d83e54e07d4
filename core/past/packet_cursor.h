/* Reads one capture's packets from one time to another, and opens only the parts that may hold them. */
#pragma once

#include "capture/capture.h"
#include "record/reader.h"

typedef struct {
    const GArray *parts; /* CapturePart */
    Nanos from, to;
    GPtrArray *notes; /* gets a text for each part that is damaged or has changed */
    Record *record;   /* unless it is sealed, the last part may end in the middle of a write */

    CapturedPacket packet;
    bool lacks_some; /* packets within the times were deleted or lost */

    guint next_part;
    CaptureReader *reader;
    bool started, in_gap;
} PacketCursor;

/* Set the first five members and zero the rest. Call it until it is false, which closes the last part. The packet is
 * valid until the next call. */
bool packet_cursor_next(PacketCursor *cursor);
