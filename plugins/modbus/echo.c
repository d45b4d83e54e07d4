#include "echo.h"

#include <string.h>

static bool equals_its_answer(const Sent *request)
{
    enum { DIAGNOSTICS = 8, WRITE_FILE = 21 };
    SatrunBytes pdu = {request->bytes + 1, request->size - UNIT_AND_CRC};
    return request_echo_size(pdu) == pdu.size || pdu.data[0] == DIAGNOSTICS || pdu.data[0] >= WRITE_FILE;
}

void echo_expect(Echo *echo, const Sent *request)
{
    *echo = (Echo){.state = echo->state, .due = *request};
}

Copy echo_take(Echo *echo, SatrunBytes bytes, size_t *consumed)
{
    Sent *due = &echo->due;
    echo->heard = true;
    if (!due->size || echo->state == ECHO_NONE ||
        memcmp(bytes.data, due->bytes, bytes.size < due->size ? bytes.size : due->size) != 0)
        return COPY_NONE;
    if (bytes.size < due->size)
        return COPY_ECHO;
    if (!equals_its_answer(due))
        echo->state = ECHO_SEEN;
    *consumed = due->size;
    due->size = 0;
    return echo->state == ECHO_SEEN ? COPY_ECHO : COPY_UNCLEAR;
}

/* Whether an echo of the last request would have shown that the line echoes, and none has come. */
static bool is_missing(const Echo *echo)
{
    return echo->due.size && !equals_its_answer(&echo->due);
}

bool echo_wants_probe(const Echo *echo, const Sent *request)
{
    return echo->state == ECHO_UNKNOWN && equals_its_answer(request) && !is_missing(echo);
}

void echo_note_answer(Echo *echo)
{
    /* Many a line gives a stray byte or two when a driver turns on. */
    if (is_missing(echo) && echo->junk >= echo->due.size / 2)
        return;
    if (is_missing(echo))
        echo->state = ECHO_NONE;
    echo->due.size = 0;
}

void echo_note_timeout(Echo *echo)
{
    if (is_missing(echo) && !echo->heard)
        echo->state = ECHO_NONE;
    echo->due.size = 0;
}
