/* Events as bytes, for the way between processes of one build. */
#pragma once

#include "event/event.h"

#include <sys/types.h>

/* Appends the event. Its first four bytes are its whole size, in the machine's byte order. */
void event_pack(GByteArray *out, const Event *event);

/* Reads the first event of `bytes`, at any alignment and without allocating: `event` points into `bytes`.
 * Returns the size taken, 0 if more bytes are needed, or -1 if they are not a packed event. */
ssize_t event_unpack(Bytes bytes, Event *event);

/* Takes the whole events out of `bytes`. False if it holds something else. */
bool event_unpack_all(GByteArray *bytes, EventSink sink);

/* A copy in one block, for g_free. */
Event *event_copy(const Event *event);
