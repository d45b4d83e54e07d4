#include "echo.h"

#include <string.h>

static bool equals_its_answer(const Sent *request)
{
    enum { UNIT_AND_CRC = 3, DIAGNOSTICS = 8, WRITE_FILE = 21 };
    SatrunBytes pdu = {request->bytes + 1, request->size - UNIT_AND_CRC};
    return request_echo_size(pdu) == pdu.size || pdu.data[0] == DIAGNOSTICS || pdu.data[0] >= WRITE_FILE;
}

bool echo_take(Echo *echo, SatrunBytes bytes, size_t *consumed)
{
    Sent *due = &echo->due;
    if (!due->size || echo->state == ECHO_NONE || (echo->state == ECHO_UNKNOWN && equals_its_answer(due)) ||
        memcmp(bytes.data, due->bytes, bytes.size < due->size ? bytes.size : due->size) != 0)
        return false;
    *consumed = bytes.size < due->size ? 0 : due->size;
    if (*consumed)
        *echo = (Echo){.state = ECHO_SEEN};
    return true;
}

void echo_note_answer(Echo *echo)
{
    if (echo->due.size && !equals_its_answer(&echo->due))
        echo->state = ECHO_NONE;
    echo->due.size = 0;
}
