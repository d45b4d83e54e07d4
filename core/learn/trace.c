#include "learn/trace.h"

#include "dictionary/derived.h"
#include "dictionary/reading_text.h"

#include <math.h>

/* Skips the exact decimal of a float, which costs more than all the rest. */
static double raw_of(const Field *field, uint64_t bits)
{
    if (field->type != FIELD_FLOAT)
        return (double)field_value(field, bits).integer;
    return field->bit_length == 32 ? (SingleBits){.bits = bits}.real : (DoubleBits){.bits = bits}.real;
}

static void append(Trace *trace, const CachedPacket *packet)
{
    const Parameter *parameter = trace->parameter;
    size_t values = parameter_count(parameter, packet->data), index = trace->count;
    Field field = parameter->field;
    if (!values)
        return;
    if (field_is_number(&field) && (parameter->part || parameter_is_derived(parameter))) {
        Reading reading = parameter_read_last(parameter, packet->data);
        trace->raws[index] = value_to_double(reading.raw);
        trace->keys[index] = reading.label ? (uintptr_t)reading.label : (DoubleBits){.real = trace->raws[index]}.bits;
    } else if (field_is_number(&field)) {
        if (parameter->placement && !parameter_field(parameter, packet->data, values - 1, &field))
            return;
        uint64_t bits = field_bits(&field, packet->data);
        const char *label = conversion_kind(parameter->conversion) == CONVERSION_ENUM
                                ? conversion_label(parameter->conversion, field_value(&field, bits))
                                : NULL;
        trace->keys[index] = label ? (uintptr_t)label : bits;
        trace->raws[index] = raw_of(&field, bits);
    } else {
        Bytes bytes = parameter_read_last(parameter, packet->data).raw.bytes;
        trace->keys[index] = g_string_hash(&(GString){(char *)bytes.data, bytes.size, 0});
        trace->raws[index] = NAN;
    }
    trace->packets[trace->count++] = packet;
}

void trace_read(Trace *trace, const PacketHistory *history, const Parameter *parameter)
{
    trace->parameter = parameter;
    trace->before = trace->count = 0;
    for (Side side = 0; history && side < SIDE_COUNT; side++) {
        trace->before = trace->count;
        for (size_t i = 0; i < history->sides[side].count; i++)
            append(trace, strip_packet(&history->sides[side], i));
    }
}

Reading trace_reading(const Trace *trace, size_t index)
{
    return parameter_read_last(trace->parameter, trace->packets[index]->data);
}

size_t trace_changes(const Trace *trace, size_t first, size_t end)
{
    size_t changes = 0;
    for (size_t i = first + 1; i < end; i++)
        changes += trace->keys[i] != trace->keys[i - 1];
    return changes;
}

bool trace_is_monotonic(const Trace *trace, size_t first, size_t end)
{
    bool rose = false, fell = false;
    for (size_t i = first + 1; i < end; i++) {
        rose |= trace->raws[i] > trace->raws[i - 1];
        fell |= trace->raws[i] < trace->raws[i - 1];
    }
    return !(rose && fell);
}

bool trace_is_finite(const Trace *trace, size_t first, size_t end)
{
    while (first < end && isfinite(trace->raws[first]))
        first++;
    return first == end;
}

Band trace_band(const Trace *trace, size_t first, size_t end)
{
    Band band = {INFINITY, -INFINITY};
    for (size_t i = first; i < end; i++)
        band = (Band){MIN(band.low, trace->raws[i]), MAX(band.high, trace->raws[i])};
    return band;
}

double trace_largest_jump(const Trace *trace, size_t first, size_t end)
{
    double largest = 0;
    for (size_t i = first + 1; i < end; i++)
        largest = MAX(largest, fabs(trace->raws[i] - trace->raws[i - 1]));
    return largest;
}

static double convert(const Parameter *parameter, double raw)
{
    Value value = value_real(raw);
    if (field_is_integer(&parameter->field)) {
        Wide least, greatest;
        field_range(&parameter->field, &least, &greatest);
        value = value_integer(CLAMP((Wide)raw, least, greatest));
    }
    return value_to_double(conversion_apply(parameter->conversion, value, NULL));
}

Band trace_convert(const Trace *trace, Band raw)
{
    double first = convert(trace->parameter, raw.low), second = convert(trace->parameter, raw.high);
    return first > second ? (Band){second, first} : (Band){first, second};
}

char *trace_describe(const Trace *trace, size_t first, size_t end)
{
    if (first == end)
        return g_strdup(_("no packet"));
    size_t from = first, to = end - 1;
    if (conversion_kind(trace->parameter->conversion) != CONVERSION_ENUM && !trace_is_monotonic(trace, first, end))
        for (size_t i = first; i < end; i++) {
            from = trace->raws[i] < trace->raws[from] ? i : from;
            to = trace->raws[i] > trace->raws[to] ? i : to;
        }
    /* A value that came back is shown with the one that it left for. */
    while (to > from && trace->keys[to] == trace->keys[from])
        to--;
    Value left = trace_reading(trace, from).value, right = trace_reading(trace, to).value;
    g_autofree char *one = reading_describe(trace->parameter, left, NULL, 0);
    if (to == from)
        return g_steal_pointer(&one);
    g_autofree char *other = reading_describe(trace->parameter, right, NULL, 0);
    if (trace_changes(trace, first, end) == 1)
        return g_strdup_printf(_("%s, then %s"), one, other);
    if (!value_is_number(left) || conversion_kind(trace->parameter->conversion) == CONVERSION_ENUM)
        return g_strdup_printf(_("keeps changing; %s and %s were seen"), one, other);
    bool up = value_compare(left, right) == ORDER_LESS;
    if (trace_is_monotonic(trace, first, end))
        return g_strdup_printf(up ? _("rises from %s to %s") : _("falls from %s to %s"), one, other);
    return g_strdup_printf(_("varies between %s and %s"), up ? one : other, up ? other : one);
}
