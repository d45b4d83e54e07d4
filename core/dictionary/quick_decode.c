#include "dictionary/quick_decode.h"
#include "dictionary/conversion_private.h"

#include <float.h>

bool quick_decoder_use_window(QuickDecoder *quick_decoder, Window window)
{
    const Field *field = &quick_decoder->parameter->field;
    int64_t before = (int64_t)field->bit_offset - 8 * (int64_t)window.byte, after = 64 - before - field->bit_length;
    if (field->order != (window.little_endian ? FIELD_LE : FIELD_BE) || before < 0 || after < 0)
        return false;
    quick_decoder->window = window;
    quick_decoder->shift = window.little_endian ? before : after;
    return true;
}

/* Moves a bound by as much as an estimate could be off. */
static double widen(const QuickDecoder *quick_decoder, Value bound, double blank, int direction)
{
    double rough = value_to_double(bound);
    return isnan(rough) ? blank : rough + direction * (fabs(rough) + quick_decoder->floor) * quick_decoder->precision;
}

static Fence fence_between(const QuickDecoder *quick_decoder, Value low, Value high)
{
    return (Fence){{widen(quick_decoder, low, -INFINITY, 1), widen(quick_decoder, high, INFINITY, -1)},
                   {widen(quick_decoder, low, -INFINITY, -1), widen(quick_decoder, high, INFINITY, 1)}};
}

bool quick_decoder_init(QuickDecoder *quick_decoder, const Parameter *parameter, const Limit *limit)
{
    const Field *field = &parameter->field;
    ConversionKind kind = conversion_kind(parameter->conversion);
    *quick_decoder = (QuickDecoder){.parameter = parameter, .limit = limit};
    if (parameter->placement || !field_is_number(field) || kind == CONVERSION_PLUGIN)
        return false;
    quick_decoder->curve = kind == CONVERSION_ENUM ? NULL : parameter->conversion;
    quick_decoder->mask = UINT64_MAX >> (64 - field->bit_length);
    quick_decoder->sign = field->type == FIELD_INT ? quick_decoder->mask / 2 + 1 : 0;
    if (field->type == FIELD_FLOAT)
        quick_decoder->form = field->bit_length == 32 ? QUICK_DECODER_SINGLE : QUICK_DECODER_DOUBLE;
    else
        quick_decoder->form = field->bit_length < DBL_MANT_DIG ? QUICK_DECODER_NARROW : QUICK_DECODER_WIDE;
    quick_decoder->awkward =
        !quick_decoder_use_window(quick_decoder, (Window){field->bit_offset / 8, field->order == FIELD_LE});
    /* A float stands for a decimal up to half a place away, and each power of a polynomial adds that error again. */
    size_t steps = kind == CONVERSION_POLY ? quick_decoder->curve->count : 1;
    quick_decoder->precision =
        (double)steps * (quick_decoder->form == QUICK_DECODER_SINGLE ? FLT_EPSILON : 8 * DBL_EPSILON);
    quick_decoder->floor = quick_decoder->form == QUICK_DECODER_SINGLE ? FLT_MIN : 0x1p-900;
    if (limit) {
        quick_decoder->first =
            fence_between(quick_decoder, limit->yellow_low.kind == VALUE_NONE ? limit->red_low : limit->yellow_low,
                          limit->yellow_high.kind == VALUE_NONE ? limit->red_high : limit->yellow_high);
        quick_decoder->red = fence_between(quick_decoder, limit->red_low, limit->red_high);
    }
    return true;
}

static Estimate estimate_poly(const QuickDecoder *quick_decoder, double raw)
{
    const double *terms = quick_decoder->curve->rough_terms;
    size_t power = quick_decoder->curve->count - 1;
    double value = terms[power], size = fabs(value), raw_size = fabs(raw) + quick_decoder->floor;
    while (power--) {
        value = value * raw + terms[power];
        size = size * raw_size + fabs(terms[power]);
    }
    return (Estimate){value, (size + quick_decoder->floor) * quick_decoder->precision};
}

static Estimate estimate_table(const QuickDecoder *quick_decoder, double raw)
{
    const TablePoint *low = quick_decoder->curve->points, *high = low + quick_decoder->curve->count - 1;
    while (high - low > 1) {
        const TablePoint *middle = low + (high - low) / 2;
        *(raw < middle->rough_raw ? &high : &low) = middle;
    }
    /* Next to a point, the true raw value may lie on another line, or outside the table. */
    double doubt = (fabs(low->rough_raw) + fabs(high->rough_raw) + quick_decoder->floor) * quick_decoder->precision;
    double run = high->rough_raw - low->rough_raw, along = raw - low->rough_raw;
    if (!(along > doubt && along < run - doubt))
        return (Estimate){NAN, 0};
    double slope = (high->rough_value - low->rough_value) / run;
    double size = fabs(low->rough_value) + fabs(high->rough_value) + quick_decoder->floor;
    return (Estimate){low->rough_value + along * slope, size * quick_decoder->precision + 4 * fabs(slope) * doubt};
}

Estimate quick_decoder_convert(const QuickDecoder *quick_decoder, double raw)
{
    return quick_decoder->curve->kind == CONVERSION_POLY ? estimate_poly(quick_decoder, raw)
                                                         : estimate_table(quick_decoder, raw);
}

Value quick_decoder_exact(const QuickDecoder *quick_decoder, uint64_t bits)
{
    return conversion_apply(quick_decoder->curve, field_value(&quick_decoder->parameter->field, bits), NULL);
}
