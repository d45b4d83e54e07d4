#include "pdu.h"

#include <satrun/bytes.h>

enum { TCP_HEADER = 7, RTU_CRC = 2 };

/* A PDU has `fixed` bytes. With `counted`, the last of them says how many follow. All zeros where that is not known. */
typedef struct {
    uint8_t fixed;
    bool counted;
} Size;

static const struct {
    Size request, answer;
} SIZES[] = {
    [1] = {{5, false}, {2, true}},  [2] = {{5, false}, {2, true}},   [3] = {{5, false}, {2, true}},
    [4] = {{5, false}, {2, true}},  [5] = {{5, false}, {5, false}},  [6] = {{5, false}, {5, false}},
    [7] = {{1, false}, {2, false}}, [11] = {{1, false}, {5, false}}, [12] = {{1, false}, {2, true}},
    [15] = {{6, true}, {5, false}}, [16] = {{6, true}, {5, false}},  [17] = {{1, false}, {2, true}},
    [20] = {{2, true}, {2, true}},  [21] = {{2, true}, {2, true}},   [22] = {{7, false}, {7, false}},
    [23] = {{10, true}, {2, true}},
};

/* The size of the PDU that starts so, which may be more than has come; 0 if its function does not tell. */
static size_t pdu_size(SatrunBytes start, bool is_request)
{
    uint8_t function = start.data[0];
    if (function >= sizeof SIZES / sizeof *SIZES)
        return function & EXCEPTION ? 2 : 0;
    Size size = is_request ? SIZES[function].request : SIZES[function].answer;
    return size.fixed + (size.counted && start.size >= size.fixed ? start.data[size.fixed - 1] : 0);
}

static uint16_t crc_update(uint16_t crc, uint8_t byte)
{
    crc ^= byte;
    for (int bit = 0; bit < 8; bit++)
        crc = crc >> 1 ^ (crc & 1 ? 0xA001 : 0);
    return crc;
}

/* Over a frame with its own CRC, the CRC is 0. That also ends a frame whose function does not tell its size. */
static FrameState read_rtu(SatrunBytes bytes, bool is_request, Frame *frame, size_t *size)
{
    if (bytes.size < 2)
        return FRAME_PARTIAL;
    size_t known = pdu_size((SatrunBytes){bytes.data + 1, bytes.size - 1}, is_request);
    size_t least = 1 + (known ? known : 1) + RTU_CRC, most = known ? least : 1 + LONGEST_PDU + RTU_CRC;
    if (known > LONGEST_PDU)
        return FRAME_JUNK;
    uint16_t crc = 0xFFFF;
    for (*size = 1; *size <= bytes.size && *size <= most; ++*size)
        if (!(crc = crc_update(crc, bytes.data[*size - 1])) && *size >= least) {
            *frame = (Frame){0, bytes.data[0], {bytes.data + 1, *size - 1 - RTU_CRC}};
            return FRAME_FOUND;
        }
    return bytes.size < most ? FRAME_PARTIAL : FRAME_JUNK;
}

FrameState frame_read(SatrunBytes bytes, bool rtu, bool is_request, Frame *frame, size_t *size)
{
    if (rtu)
        return read_rtu(bytes, is_request, frame, size);
    if (bytes.size < TCP_HEADER)
        return FRAME_PARTIAL;
    size_t length = satrun_get_be(bytes.data + 4, 2);
    if (satrun_get_be(bytes.data + 2, 2) != 0 || length < 2 || length > 1 + LONGEST_PDU)
        return FRAME_JUNK;
    *size = TCP_HEADER - 1 + length;
    *frame = (Frame){(uint16_t)satrun_get_be(bytes.data, 2), bytes.data[6], {bytes.data + TCP_HEADER, length - 1}};
    return bytes.size < *size ? FRAME_PARTIAL : FRAME_FOUND;
}

size_t frame_write(const Frame *frame, bool rtu, uint8_t out[LONGEST_FRAME])
{
    size_t head = rtu ? 1 : TCP_HEADER, size = head + frame->pdu.size;
    if (!rtu)
        satrun_put_be(out, 6, (uint64_t)frame->transaction << 32 | (frame->pdu.size + 1));
    out[head - 1] = frame->unit;
    memcpy(out + head, frame->pdu.data, frame->pdu.size);
    if (!rtu)
        return size;
    uint16_t crc = 0xFFFF;
    for (size_t i = 0; i < size; i++)
        crc = crc_update(crc, out[i]);
    satrun_put_le(out + size, RTU_CRC, crc);
    return size + RTU_CRC;
}

bool request_is_whole(SatrunBytes request)
{
    if (!request.size || request.size > LONGEST_PDU || !request.data[0] || request.data[0] & EXCEPTION)
        return false;
    size_t size = pdu_size(request, true);
    return !size || size == request.size;
}

size_t request_read_size(SatrunBytes request)
{
    uint8_t function = request.data[0];
    if (function > 4 && function != 23)
        return 0;
    size_t count = satrun_get_be(request.data + 3, 2);
    return function <= 2 ? (count + 7) / 8 : 2 * count;
}

size_t request_echo_size(SatrunBytes request)
{
    uint8_t function = request.data[0];
    return function == 5 || function == 6 || function == 15 || function == 16 ? 5 : function == 22 ? 7 : 0;
}

const char *exception_words(uint8_t code)
{
    static const char *const WORDS[] = {
        [1] = SATRUN_MESSAGE("illegal function"),
        [2] = SATRUN_MESSAGE("illegal data address"),
        [3] = SATRUN_MESSAGE("illegal data value"),
        [4] = SATRUN_MESSAGE("device failure"),
        [5] = SATRUN_MESSAGE("acknowledge: the device is still working on it"),
        [6] = SATRUN_MESSAGE("device busy"),
        [7] = SATRUN_MESSAGE("negative acknowledge"),
        [8] = SATRUN_MESSAGE("memory parity error"),
        [10] = SATRUN_MESSAGE("gateway path unavailable"),
        [11] = SATRUN_MESSAGE("the device behind the gateway did not answer, so it may have acted or not"),
    };
    return code < sizeof WORDS / sizeof *WORDS ? WORDS[code] : NULL;
}
