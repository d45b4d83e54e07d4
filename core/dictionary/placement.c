/* Finds where a parameter's values stand in one packet. */
#include "dictionary/placement.h"

#include "dictionary/text_answer.h"

#include <satrun/bytes.h>
#include <string.h>

/* Numbers of bits, and counts, are negative where the packet does not give them. */
enum { UNKNOWN = -1 };

typedef struct {
    int64_t start, length, count;
} Extent;

typedef struct {
    int64_t end, value;
} BaseField;

/* Of a space packet's primary header. */
enum { HEADER_BYTES = 6, LENGTH_BIT = 32, SECONDARY_FLAG = 0x0800, FIRST_SEGMENT = 1 };

/* A first segment does not show where its packet ends. It is known by its header, with the packet's id and its own
 * size, because recordings and equipment pass on nothing but a packet's bytes. */
static int64_t end_of(const Packet *packet, Bytes data)
{
    bool is_first_segment = data.size > HEADER_BYTES && data.data[2] >> 6 == FIRST_SEGMENT &&
                            (satrun_get_be(data.data, 2) & ~SECONDARY_FLAG) == packet->id &&
                            satrun_get_be(data.data + LENGTH_BIT / 8, 2) == data.size - HEADER_BYTES - 1;
    return is_first_segment ? UNKNOWN : 8 * (int64_t)data.size;
}

static int64_t work_out(const Amount *amount, const BaseField *bases, int64_t end)
{
    int64_t origin = amount->origin == FROM_ZERO         ? 0
                     : amount->origin == FROM_PACKET_END ? end
                     : amount->origin == FROM_BASE_END   ? bases[amount->base].end
                                                         : bases[amount->base].value;
    Wide result = (Wide)origin * amount->factor + amount->constant;
    return origin < 0 || result < 0 || result > FIELD_MOST_BITS ? UNKNOWN : (int64_t)result;
}

/* With the terminator. */
static int64_t terminated_length(const Layout *layout, int64_t start, Bytes data)
{
    if (start < 0 || (size_t)start / 8 >= data.size)
        return UNKNOWN;
    int64_t end = text_form_find_end(layout->form, (Bytes){data.data + start / 8, data.size - start / 8});
    return end < 0 ? UNKNOWN : 8 * (end + (int64_t)text_form_terminator(layout->form).size);
}

static bool find_extent(const Layout *layout, const BaseField *bases, Bytes data, int64_t end, Extent *extent)
{
    int64_t start = work_out(&layout->offset, bases, end);
    *extent = (Extent){start,
                       layout->length.origin == FROM_TERMINATOR ? terminated_length(layout, start, data)
                                                                : work_out(&layout->length, bases, end),
                       work_out(&layout->count, bases, end)};
    if (layout->length.origin == FROM_PACKET_END)
        extent->length -= extent->start;
    if (extent->start < 0 || extent->length < 0 || extent->count < 0 ||
        extent->start + extent->length > FIELD_MOST_BITS)
        return false;
    const char *column;
    return !field_fault(&(Field){extent->start, extent->length, layout->field.type, layout->field.order}, &column);
}

static int64_t start_of(const Layout *layout, Extent extent, int64_t nth)
{
    return layout->offsets ? layout->offsets[nth] : extent.start + nth * layout->step;
}

static size_t count_held(const Layout *layout, Extent extent, Bytes data)
{
    int64_t last_start = MIN(8 * (int64_t)data.size, FIELD_MOST_BITS) - extent.length;
    if (!extent.count || extent.start > last_start)
        return 0;
    if (start_of(layout, extent, extent.count - 1) <= last_start)
        return extent.count;
    int64_t held = 1, beyond = extent.count;
    while (beyond - held > 1) {
        int64_t middle = (held + beyond) / 2;
        *(start_of(layout, extent, middle - 1) <= last_start ? &held : &beyond) = middle;
    }
    return held;
}

static Field field_of(const Layout *layout, Extent extent, size_t nth)
{
    return (Field){start_of(layout, extent, (int64_t)nth), extent.length, layout->field.type, layout->field.order};
}

static BaseField find_base(const Layout *layout, const BaseField *before, Bytes data, int64_t end)
{
    Extent extent;
    if (!find_extent(layout, before, data, end, &extent))
        return (BaseField){UNKNOWN, UNKNOWN};
    BaseField base = {start_of(layout, extent, extent.count - 1) + extent.length, UNKNOWN};
    bool is_segments_length = end == UNKNOWN && extent.start >= LENGTH_BIT && extent.start < 8 * HEADER_BYTES;
    if (field_is_integer(&layout->field) && !is_segments_length && count_held(layout, extent, data)) {
        Field field = field_of(layout, extent, 0);
        Wide value = field_read(&field, data).integer;
        base.value = value > INT64_MAX ? UNKNOWN : (int64_t)value;
    }
    return base;
}

static void find_bases(const Placement *placement, Bytes data, int64_t end, BaseField *bases)
{
    for (uint32_t i = 0; i < placement->base_count; i++)
        bases[i] = find_base(&g_array_index(placement->bases, Layout, i), bases, data, end);
}

/* Returns how many values the packet holds. If `nth` is one of them, `field` is where it stands. */
static size_t locate(const Parameter *parameter, Bytes data, size_t nth, Field *field)
{
    const Placement *placement = parameter->placement;
    if (!placement) {
        *field = parameter->field;
        return field_end(field) <= data.size;
    }
    if (parameter->part || placement->is_derived) {
        *field = (Field){0};
        return parameter->part || derived_has_inputs(parameter, data);
    }
    BaseField bases[MOST_BASE_FIELDS];
    int64_t end = end_of(parameter->packet, data);
    find_bases(placement, data, end, bases);
    Extent extent;
    if (!find_extent(&placement->layout, bases, data, end, &extent))
        return 0;
    size_t count = count_held(&placement->layout, extent, data);
    if (nth < count)
        *field = field_of(&placement->layout, extent, nth);
    return count;
}

size_t parameter_count(const Parameter *parameter, Bytes data)
{
    Field field;
    return locate(parameter, data, 0, &field);
}

bool parameter_may_be_empty(const Parameter *parameter)
{
    return parameter->placement && parameter->placement->layout.count.origin != FROM_ZERO;
}

bool parameter_field(const Parameter *parameter, Bytes data, size_t nth, Field *field)
{
    return nth < locate(parameter, data, nth, field) && field->bit_length;
}

Value parameter_raw(const Parameter *parameter, Bytes data, size_t nth)
{
    Field field;
    if (nth >= locate(parameter, data, nth, &field))
        return value_none();
    if (parameter->part)
        return text_answer_read(data, parameter->part, &parameter->field);
    if (parameter->placement && parameter->placement->layout.form)
        return text_form_decode(parameter->placement->layout.form,
                                (Bytes){data.data + field.bit_offset / 8, field.bit_length / 8});
    /* To the codec, no length means "to the end". */
    return field_read(&field, field.bit_length ? data : (Bytes){data.data, field_end(&field)});
}

/* In a new packet, zeros keep the room for a terminator. */
static void replace_terminated(const Placement *placement, const GByteArray *text, GByteArray *packet)
{
    Bytes data = {packet->data, packet->len};
    BaseField bases[MOST_BASE_FIELDS];
    int64_t bits = 8 * (int64_t)data.size;
    find_bases(placement, data, bits, bases);
    int64_t start = work_out(&placement->layout.offset, bases, bits);
    int64_t length = terminated_length(&placement->layout, start, data);
    size_t end = start / 8 + (length < 0 ? text_form_terminator(placement->layout.form).size : (size_t)length / 8);
    if (start < 0 || end > data.size)
        return;
    g_autofree uint8_t *rest = g_memdup2(data.data + end, data.size - end);
    g_byte_array_append(g_byte_array_set_size(packet, start / 8), text->data, text->len);
    g_byte_array_append(packet, rest, data.size - end);
}

bool parameter_write_text(const Parameter *parameter, Bytes text, GByteArray *packet)
{
    const Placement *placement = parameter->placement;
    if (!placement || !placement->layout.form)
        return false;
    g_autoptr(GByteArray) encoded = g_byte_array_sized_new(1);
    text_form_encode(placement->layout.form, text, encoded);
    Field field;
    if (placement->layout.length.origin == FROM_TERMINATOR)
        replace_terminated(placement, encoded, packet);
    else if (placement->layout.length.origin == FROM_PACKET_END && !placement->layout.length.constant &&
             locate(parameter, (Bytes){packet->data, packet->len}, 0, &field))
        g_byte_array_append(g_byte_array_set_size(packet, field.bit_offset / 8), encoded->data, encoded->len);
    else
        for (size_t nth = 0; parameter_field(parameter, (Bytes){packet->data, packet->len}, nth, &field); nth++) {
            uint8_t *room = memset(packet->data + field.bit_offset / 8, 0, field.bit_length / 8);
            memcpy(room, encoded->data, MIN(encoded->len, field.bit_length / 8));
        }
    return true;
}
