#include "layout.h"

void slot_write(const Slot *slot, uint8_t *bytes, uint64_t value)
{
    uint8_t field[8];
    (slot->little_endian ? satrun_put_le : satrun_put_be)(field, slot->size, (value & slot->mask) << slot->shift);
    for (size_t i = 0; i < slot->size; i++)
        bytes[slot->byte + i] |= field[i];
}

/* How far the data, which takes `body` bytes, pushes a field back. */
static size_t displacement(const Layout *layout, SlotName name, size_t body)
{
    return layout->slots[name].byte < layout->header_size ? 0 : body;
}

static uint64_t get(const Layout *layout, SlotName name, const uint8_t *frame, size_t body)
{
    const Slot *slot = &layout->slots[name];
    const uint8_t *at = frame + slot->byte + displacement(layout, name, body);
    uint64_t word = slot->little_endian ? satrun_get_le(at, slot->size) : satrun_get_be(at, slot->size);
    return word >> slot->shift & slot->mask;
}

static void put(const Layout *layout, SlotName name, uint8_t *frame, size_t body, uint64_t value)
{
    slot_write(&layout->slots[name], frame + displacement(layout, name, body), value);
}

static uint32_t checksum_of(const Layout *layout, const uint8_t *frame, size_t body)
{
    size_t end = layout->slots[CHECKSUM].byte + displacement(layout, CHECKSUM, body);
    return satrun_checksum(layout->checksum, frame + layout->checksum_from, end - layout->checksum_from);
}

static bool constants_match(const Layout *layout, size_t first, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if ((bytes[i] ^ layout->pattern[first + i]) & layout->checked[first + i])
            return false;
    }
    return true;
}

bool layouts_differ(const Layout *one, const Layout *other)
{
    for (size_t i = 0; i < one->header_size && i < other->header_size; i++) {
        if ((one->pattern[i] ^ other->pattern[i]) & one->checked[i] & other->checked[i])
            return true;
    }
    return false;
}

/* The four bytes from the satellite field on, with nothing else in them. */
static uint32_t satellite_word(const Layout *layout, uint64_t identity)
{
    uint8_t bytes[MAX_OVERHEAD + 4] = {0};
    slot_write(&layout->slots[SATELLITE], bytes, identity);
    return satrun_get_be(bytes + layout->slots[SATELLITE].byte, 4);
}

SatrunSignature layout_signature(const Layout *layout, uint64_t identity)
{
    uint32_t size = layout->header_size + layout->max_data + layout->trailer_size;
    uint32_t offset = layout->slots[SATELLITE].byte + displacement(layout, SATELLITE, layout->max_data);
    if (!layout->padded || !layout_has(layout, SATELLITE) || offset + 4 > size)
        return (SatrunSignature){0};
    return (SatrunSignature){size, offset, satellite_word(layout, UINT64_MAX), satellite_word(layout, identity)};
}

/* Where 0 is not the status that accepts, it needs another code, because a refusal of 0 means none. */
static uint32_t refusal_of(const Layout *layout, uint64_t status)
{
    if (status == layout->accepted)
        return 0;
    return status ? status : UINT32_MAX;
}

static uint64_t status_of(const Layout *layout, uint32_t refusal)
{
    uint64_t most = layout->slots[STATUS].mask, status = refusal < most ? refusal : most;
    if (!refusal)
        return layout->accepted;
    return status == layout->accepted ? status ^ 1 : status;
}

FrameState layout_read(const Layout *layout, SatrunBytes bytes, SatrunFrame *frame, size_t *size)
{
    const uint8_t *start = bytes.data;
    size_t header = layout->header_size, overhead = header + layout->trailer_size;
    if (!constants_match(layout, 0, start, bytes.size < header ? bytes.size : header))
        return FRAME_WRONG;
    if (bytes.size < overhead)
        return FRAME_SHORT;
    int64_t length = layout->max_data;
    if (layout_has(layout, LENGTH))
        length = (int64_t)get(layout, LENGTH, start, 0) - layout->length_bias;
    else if (layout_needs_datagrams(layout))
        length = (int64_t)(bytes.size - overhead);
    if (length < 0 || length > layout->max_data)
        return FRAME_WRONG;
    size_t body = layout->padded ? layout->max_data : (size_t)length;
    if (bytes.size < overhead + body)
        return FRAME_SHORT;
    if (!constants_match(layout, header, start + header + body, layout->trailer_size) ||
        (layout_has(layout, CHECKSUM) && get(layout, CHECKSUM, start, body) != checksum_of(layout, start, body)))
        return FRAME_WRONG;
    *size = overhead + body;
    *frame = (SatrunFrame){
        .identity = get(layout, SATELLITE, start, body),
        .id = get(layout, ID, start, body),
        .number = get(layout, SEQUENCE, start, body),
        .index = get(layout, INDEX, start, body) - layout->first_index,
        .count = layout_has(layout, COUNT) ? get(layout, COUNT, start, body) : 1,
        .refusal = layout_has(layout, STATUS) ? refusal_of(layout, get(layout, STATUS, start, body)) : 0,
        .data = {start + header, length},
    };
    return FRAME_GOOD;
}

size_t layout_write(const Layout *layout, const SatrunFrame *frame, uint8_t *out)
{
    size_t header = layout->header_size, length = frame->data.size, body = layout->padded ? layout->max_data : length;
    memcpy(out, layout->pattern, header);
    if (length)
        memcpy(out + header, frame->data.data, length);
    memset(out + header + length, layout->pad, body - length);
    memcpy(out + header + body, layout->pattern + header, layout->trailer_size);
    put(layout, SATELLITE, out, body, frame->identity);
    put(layout, ID, out, body, frame->id);
    put(layout, SEQUENCE, out, body, frame->number);
    put(layout, INDEX, out, body, frame->index + layout->first_index);
    put(layout, COUNT, out, body, frame->count);
    put(layout, LENGTH, out, body, length + layout->length_bias);
    put(layout, STATUS, out, body, status_of(layout, frame->refusal));
    if (layout_has(layout, CHECKSUM))
        put(layout, CHECKSUM, out, body, checksum_of(layout, out, body));
    return header + body + layout->trailer_size;
}
