#include "echo.h"

#include <string.h>

static bool equals_its_answer(const Sent *request)
{
    enum { DIAGNOSTICS = 8, WRITE_FILE = 21 };
    SatrunBytes pdu = {request->bytes + 1, request->size - UNIT_AND_CRC};
    return request_echo_size(pdu) == pdu.size || pdu.data[0] == DIAGNOSTICS || pdu.data[0] >= WRITE_FILE;
}

Copy echo_take(Echo *echo, SatrunBytes bytes, size_t *consumed)
{
    Sent *due = &echo->due;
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

bool echo_would_be_unclear(const Echo *echo, const Sent *request)
{
    return echo->state == ECHO_UNKNOWN && equals_its_answer(request);
}

void echo_note_end(Echo *echo)
{
    if (echo->due.size && !equals_its_answer(&echo->due))
        echo->state = ECHO_NONE;
    echo->due.size = 0;
}
