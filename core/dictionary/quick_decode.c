#include "dictionary/quick_decode.h"
#include "dictionary/conversion_private.h"

#include <float.h>

bool quick_decoder_use_window(QuickDecoder *decoder, Window window)
{
    const Field *field = &decoder->parameter->field;
    int64_t before = (int64_t)field->bit_offset - 8 * (int64_t)window.byte, after = 64 - before - field->bit_length;
    if (field->order != (window.little_endian ? FIELD_LE : FIELD_BE) || before < 0 || after < 0)
        return false;
    decoder->window = window;
    decoder->shift = window.little_endian ? before : after;
    return true;
}

/* Moves a bound by as much as an estimate could be off. */
static double widen(const QuickDecoder *decoder, Value bound, double blank, int direction)
{
    double rough = value_to_double(bound);
    return isnan(rough) ? blank : rough + direction * (fabs(rough) + decoder->floor) * decoder->precision;
}

static Fence fence_between(const QuickDecoder *decoder, Value low, Value high)
{
    return (Fence){{widen(decoder, low, -INFINITY, 1), widen(decoder, high, INFINITY, -1)},
                   {widen(decoder, low, -INFINITY, -1), widen(decoder, high, INFINITY, 1)}};
}

bool quick_decoder_init(QuickDecoder *decoder, const Parameter *parameter, const Limit *limit)
{
    const Field *field = &parameter->field;
    ConversionKind kind = conversion_kind(parameter->conversion);
    *decoder = (QuickDecoder){.parameter = parameter, .limit = limit};
    if (parameter->placement || !field_is_number(field) || kind == CONVERSION_PLUGIN)
        return false;
    decoder->curve = kind == CONVERSION_ENUM ? NULL : parameter->conversion;
    decoder->mask = UINT64_MAX >> (64 - field->bit_length);
    decoder->sign = field->type == FIELD_INT ? decoder->mask / 2 + 1 : 0;
    if (field->type == FIELD_FLOAT)
        decoder->form = field->bit_length == 32 ? QUICK_DECODER_SINGLE : QUICK_DECODER_DOUBLE;
    else
        decoder->form = field->bit_length < DBL_MANT_DIG ? QUICK_DECODER_NARROW : QUICK_DECODER_WIDE;
    decoder->fits_no_window =
        !quick_decoder_use_window(decoder, (Window){field->bit_offset / 8, field->order == FIELD_LE});
    /* A float stands for a decimal up to half a place away, and each power of a polynomial adds that error again. */
    size_t steps = kind == CONVERSION_POLY ? decoder->curve->count : 1;
    decoder->precision = (double)steps * (decoder->form == QUICK_DECODER_SINGLE ? FLT_EPSILON : 8 * DBL_EPSILON);
    decoder->floor = decoder->form == QUICK_DECODER_SINGLE ? FLT_MIN : 0x1p-900;
    if (limit) {
        decoder->first =
            fence_between(decoder, limit->yellow_low.kind == VALUE_NONE ? limit->red_low : limit->yellow_low,
                          limit->yellow_high.kind == VALUE_NONE ? limit->red_high : limit->yellow_high);
        decoder->red = fence_between(decoder, limit->red_low, limit->red_high);
    }
    return true;
}

static Estimate estimate_poly(const QuickDecoder *decoder, double raw)
{
    const double *terms = decoder->curve->rough_terms;
    size_t power = decoder->curve->count - 1;
    double value = terms[power], size = fabs(value), raw_size = fabs(raw) + decoder->floor;
    while (power--) {
        value = value * raw + terms[power];
        size = size * raw_size + fabs(terms[power]);
    }
    return (Estimate){value, (size + decoder->floor) * decoder->precision};
}

static Estimate estimate_table(const QuickDecoder *decoder, double raw)
{
    const TablePoint *low = decoder->curve->points, *high = low + decoder->curve->count - 1;
    while (high - low > 1) {
        const TablePoint *middle = low + (high - low) / 2;
        *(raw < middle->rough_raw ? &high : &low) = middle;
    }
    /* Next to a point, the true raw value may lie on another line, or outside the table. */
    double doubt = (fabs(low->rough_raw) + fabs(high->rough_raw) + decoder->floor) * decoder->precision;
    double run = high->rough_raw - low->rough_raw, along = raw - low->rough_raw;
    if (!(along > doubt && along < run - doubt))
        return (Estimate){NAN, 0};
    double slope = (high->rough_value - low->rough_value) / run;
    double size = fabs(low->rough_value) + fabs(high->rough_value) + decoder->floor;
    return (Estimate){low->rough_value + along * slope, size * decoder->precision + 4 * fabs(slope) * doubt};
}

Estimate quick_decoder_convert(const QuickDecoder *decoder, double raw)
{
    return decoder->curve->kind == CONVERSION_POLY ? estimate_poly(decoder, raw) : estimate_table(decoder, raw);
}

Value quick_decoder_exact(const QuickDecoder *decoder, uint64_t bits)
{
    return conversion_apply(decoder->curve, field_value(&decoder->parameter->field, bits), NULL);
}
