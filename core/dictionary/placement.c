/* Finds where a parameter's values stand in one packet. */
#include "dictionary/placement.h"

#include "dictionary/text_answer.h"

/* Numbers of bits, and counts, are negative where the packet does not give them. */
enum { UNKNOWN = -1 };

typedef struct {
    int64_t start, length, count;
} Extent;

typedef struct {
    int64_t end, value;
} BaseField;

static int64_t work_out(const Amount *amount, const BaseField *bases, Bytes data)
{
    int64_t origin = amount->origin == FROM_ZERO         ? 0
                     : amount->origin == FROM_PACKET_END ? 8 * (int64_t)data.size
                     : amount->origin == FROM_BASE_END   ? bases[amount->base].end
                                                         : bases[amount->base].value;
    Wide result = (Wide)origin * amount->factor + amount->constant;
    return origin < 0 || result < 0 || result > FIELD_MOST_BITS ? UNKNOWN : (int64_t)result;
}

static bool find_extent(const Layout *layout, const BaseField *bases, Bytes data, Extent *extent)
{
    *extent = (Extent){work_out(&layout->offset, bases, data), work_out(&layout->length, bases, data),
                       work_out(&layout->count, bases, data)};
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

static BaseField find_base(const Layout *layout, const BaseField *before, Bytes data)
{
    Extent extent;
    if (!find_extent(layout, before, data, &extent))
        return (BaseField){UNKNOWN, UNKNOWN};
    BaseField base = {start_of(layout, extent, extent.count - 1) + extent.length, UNKNOWN};
    if (field_is_integer(&layout->field) && count_held(layout, extent, data)) {
        Field field = field_of(layout, extent, 0);
        Wide value = field_read(&field, data).integer;
        base.value = value > INT64_MAX ? UNKNOWN : (int64_t)value;
    }
    return base;
}

/* Returns how many values the packet holds. If `nth` is one of them, `field` is where it stands. */
static size_t locate(const Parameter *parameter, Bytes data, size_t nth, Field *field)
{
    const Placement *placement = parameter->placement;
    if (!placement) {
        *field = parameter->field;
        return field_end(field) <= data.size;
    }
    if (parameter->part) {
        *field = (Field){0};
        return 1;
    }
    BaseField bases[MOST_BASE_FIELDS];
    for (uint32_t i = 0; i < placement->base_count; i++)
        bases[i] = find_base(&g_array_index(placement->bases, Layout, i), bases, data);
    Extent extent;
    if (!find_extent(&placement->layout, bases, data, &extent))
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
    /* To the codec, no length means "to the end". */
    return field_read(&field, field.bit_length ? data : (Bytes){data.data, field_end(&field)});
}
