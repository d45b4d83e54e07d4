#include "dictionary/gauge.h"
#include "dictionary/conversion_parts.h"

#include <float.h>

bool gauge_use_window(Gauge *gauge, Window window)
{
    const Field *field = &gauge->parameter->field;
    int64_t before = (int64_t)field->bit_offset - 8 * (int64_t)window.byte, after = 64 - before - field->bit_length;
    if (field->order != (window.little_endian ? FIELD_LE : FIELD_BE) || before < 0 || after < 0)
        return false;
    gauge->window = window;
    gauge->shift = window.little_endian ? before : after;
    return true;
}

/* Moves a bound by as much as an estimate could be off. */
static double widen(const Gauge *gauge, Value bound, double blank, int direction)
{
    double rough = value_to_double(bound);
    return isnan(rough) ? blank : rough + direction * (fabs(rough) + gauge->floor) * gauge->precision;
}

static Fence fence_between(const Gauge *gauge, Value low, Value high)
{
    return (Fence){{widen(gauge, low, -INFINITY, 1), widen(gauge, high, INFINITY, -1)},
                   {widen(gauge, low, -INFINITY, -1), widen(gauge, high, INFINITY, 1)}};
}

bool gauge_init(Gauge *gauge, const Parameter *parameter, const Limit *limit)
{
    const Field *field = &parameter->field;
    ConversionKind kind = conversion_kind(parameter->conversion);
    *gauge = (Gauge){.parameter = parameter, .limit = limit};
    if (parameter->placement || !field_is_number(field) || kind == CONVERSION_PLUGIN)
        return false;
    gauge->curve = kind == CONVERSION_ENUM ? NULL : parameter->conversion;
    gauge->mask = UINT64_MAX >> (64 - field->bit_length);
    gauge->sign = field->type == FIELD_INT ? gauge->mask / 2 + 1 : 0;
    if (field->type == FIELD_FLOAT)
        gauge->form = field->bit_length == 32 ? GAUGE_SINGLE : GAUGE_DOUBLE;
    else
        gauge->form = field->bit_length < DBL_MANT_DIG ? GAUGE_NARROW : GAUGE_WIDE;
    gauge->awkward = !gauge_use_window(gauge, (Window){field->bit_offset / 8, field->order == FIELD_LE});
    /* A float stands for a decimal up to half a place away, and each power of a polynomial adds that error again. */
    size_t steps = kind == CONVERSION_POLY ? gauge->curve->count : 1;
    gauge->precision = (double)steps * (gauge->form == GAUGE_SINGLE ? FLT_EPSILON : 8 * DBL_EPSILON);
    gauge->floor = gauge->form == GAUGE_SINGLE ? FLT_MIN : 0x1p-900;
    if (limit) {
        gauge->first = fence_between(gauge, limit->yellow_low.kind == VALUE_NONE ? limit->red_low : limit->yellow_low,
                                     limit->yellow_high.kind == VALUE_NONE ? limit->red_high : limit->yellow_high);
        gauge->red = fence_between(gauge, limit->red_low, limit->red_high);
    }
    return true;
}

static Estimate estimate_poly(const Gauge *gauge, double raw)
{
    const double *terms = gauge->curve->rough_terms;
    size_t power = gauge->curve->count - 1;
    double value = terms[power], size = fabs(value), raw_size = fabs(raw) + gauge->floor;
    while (power--) {
        value = value * raw + terms[power];
        size = size * raw_size + fabs(terms[power]);
    }
    return (Estimate){value, (size + gauge->floor) * gauge->precision};
}

static Estimate estimate_table(const Gauge *gauge, double raw)
{
    const TablePoint *low = gauge->curve->points, *high = low + gauge->curve->count - 1;
    while (high - low > 1) {
        const TablePoint *middle = low + (high - low) / 2;
        *(raw < middle->rough_raw ? &high : &low) = middle;
    }
    /* Next to a point, the true raw value may lie on another line, or outside the table. */
    double doubt = (fabs(low->rough_raw) + fabs(high->rough_raw) + gauge->floor) * gauge->precision;
    double run = high->rough_raw - low->rough_raw, along = raw - low->rough_raw;
    if (!(along > doubt && along < run - doubt))
        return (Estimate){NAN, 0};
    double slope = (high->rough_value - low->rough_value) / run;
    double size = fabs(low->rough_value) + fabs(high->rough_value) + gauge->floor;
    return (Estimate){low->rough_value + along * slope, size * gauge->precision + 4 * fabs(slope) * doubt};
}

Estimate gauge_convert(const Gauge *gauge, double raw)
{
    return gauge->curve->kind == CONVERSION_POLY ? estimate_poly(gauge, raw) : estimate_table(gauge, raw);
}

Value gauge_exact(const Gauge *gauge, uint64_t bits)
{
    return conversion_apply(gauge->curve, field_value(&gauge->parameter->field, bits), NULL);
}
