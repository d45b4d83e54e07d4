#include "tc_frame.h"

#include <satrun/bytes.h>
#include <satrun/crc.h>

enum { HEADER = 5, UNSEGMENTED = 0xC0, MOST_BLOCKS = (MOST_TC_FRAME + SATRUN_BLOCK_DATA - 1) / SATRUN_BLOCK_DATA };

static size_t header_size(const CommandSettings *settings, TcKind kind)
{
    return HEADER + (settings->map != NOT_GIVEN && kind != TC_CONTROL);
}

static size_t crc_size(const CommandSettings *settings)
{
    return settings->crc ? CRC_SIZE : 0;
}

size_t tc_most_data(const CommandSettings *settings)
{
    return MOST_TC_FRAME - header_size(settings, TC_NUMBERED) - crc_size(settings);
}

SatrunBytes tc_write(const CommandSettings *settings, TcFrame frame, TcBuffer *buffer)
{
    uint8_t bare[MOST_TC_FRAME], *out = settings->cltu ? bare : buffer->bytes;
    size_t header = header_size(settings, frame.kind), end = header + frame.data.size, size = end + crc_size(settings);
    satrun_put_be(out, 2, frame.kind << 12 | settings->spacecraft);
    satrun_put_be(out + 2, 2, settings->channel << 10 | (size - 1));
    out[4] = frame.number;
    if (header > HEADER)
        out[HEADER] = UNSEGMENTED | settings->map;
    memcpy(out + header, frame.data.data, frame.data.size);
    if (settings->crc)
        satrun_put_be(out + end, CRC_SIZE, satrun_crc16(out, end));
    if (settings->randomised)
        satrun_randomise(SATRUN_TC_SEQUENCE, out, size, out);
    if (settings->cltu)
        satrun_cltu_write(out, size, buffer->bytes);
    return (SatrunBytes){buffer->bytes, settings->cltu ? SATRUN_CLTU_SIZE(size) : size};
}

/* `bytes` start with a frame, which is derandomised in place. */
static TcState read_bare(const CommandSettings *settings, uint8_t *bytes, size_t available, TcFrame *frame,
                         size_t *size)
{
    if (settings->randomised)
        satrun_randomise(SATRUN_TC_SEQUENCE, bytes, available, bytes);
    if (available < HEADER)
        return TC_SHORT;
    unsigned kind = bytes[0] >> 4;
    size_t length = (satrun_get_be(bytes + 2, 2) & 0x3FF) + 1, header = header_size(settings, kind);
    if ((kind != TC_NUMBERED && kind != TC_BYPASS && kind != TC_CONTROL) || length <= header + crc_size(settings))
        return TC_JUNK;
    if (available < length)
        return TC_SHORT;
    if (settings->crc && satrun_crc16(bytes, length) != 0)
        return TC_JUNK;
    *size = length;
    *frame = (TcFrame){kind, bytes[4], {bytes + header, length - header - crc_size(settings)}};
    bool ours = (satrun_get_be(bytes, 2) & 0xFFF) == settings->spacecraft && bytes[2] >> 2 == settings->channel &&
                (header == HEADER || bytes[HEADER] == (UNSEGMENTED | settings->map));
    return ours ? TC_GOOD : TC_STRAY;
}

TcState tc_read(const CommandSettings *settings, SatrunBytes bytes, TcBuffer *buffer, TcFrame *frame, size_t *size)
{
    const size_t start = sizeof SATRUN_CLTU_START;
    *size = 1;
    if (!settings->cltu) {
        size_t available = bytes.size < MOST_TC_FRAME ? bytes.size : MOST_TC_FRAME;
        return read_bare(settings, memcpy(buffer->bytes, bytes.data, available), available, frame, size);
    }
    if (memcmp(bytes.data, SATRUN_CLTU_START, bytes.size < start ? bytes.size : start) != 0)
        return TC_JUNK;
    size_t blocks = bytes.size < start ? 0 : (bytes.size - start) / SATRUN_BLOCK_SIZE;
    size_t good = satrun_blocks_read(bytes.data + start, blocks < MOST_BLOCKS ? blocks : MOST_BLOCKS, buffer->bytes);
    if (good == blocks)
        return TC_SHORT;
    TcState state = read_bare(settings, buffer->bytes, good * SATRUN_BLOCK_DATA, frame, size);
    if (state == TC_SHORT || state == TC_JUNK)
        return TC_JUNK;
    *size = start + (good + 1) * SATRUN_BLOCK_SIZE;
    return state;
}
