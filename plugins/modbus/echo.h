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
} Echo;

typedef enum {
    COPY_NONE,
    COPY_ECHO,   /* or its start, if nothing was consumed */
    COPY_UNCLEAR /* the echo or the answer: it is not known yet whether the line echoes */
} Copy;

/* Whether the bytes start with a copy of the request, or may. `consumed` is then its size, or 0 while more must come.
 */
Copy echo_take(Echo *echo, SatrunBytes bytes, size_t *consumed);
/* Whether a copy of this request would be COPY_UNCLEAR. */
bool echo_would_be_unclear(const Echo *echo, const Sent *request);
/* The last request has been answered, or has had its time. */
void echo_note_end(Echo *echo);
