/* Some RS-485 converters give back what they send. The echo of a single write is the same as its answer, so it would
 * pass for that. Any other request shows whether the line echoes. */
#pragma once

#include "pdu.h"

enum { UNIT_AND_CRC = 3 };

typedef struct {
    uint8_t bytes[LONGEST_FRAME];
    size_t size;
} Sent;

/* All zeros at first. */
typedef struct {
    enum { ECHO_UNKNOWN, ECHO_NONE, ECHO_SEEN } state;
    Sent due; /* the last RTU request, until its echo or its answer has come */
    /* Since that left. Either may be a damaged echo. */
    bool heard;  /* anything */
    size_t junk; /* bytes that were no frame */
} Echo;

typedef enum {
    COPY_NONE,
    COPY_ECHO,   /* or its start, if nothing was consumed */
    COPY_UNCLEAR /* the echo or the answer: it is not known yet whether the line echoes */
} Copy;

void echo_expect(Echo *echo, const Sent *request);
/* Whether the bytes start with a copy of the request, or may. `consumed` is then its size, or 0 while more must come.
 */
Copy echo_take(Echo *echo, SatrunBytes bytes, size_t *consumed);
/* Whether a copy of this request would be COPY_UNCLEAR, unless the last one has just failed to clear that up. */
bool echo_wants_probe(const Echo *echo, const Sent *request);
/* The last request has been answered. */
void echo_note_answer(Echo *echo);
/* The last request has had its time, and a copy came before it. Without that, silence may be a line that is off. */
void echo_note_timeout(Echo *echo);
