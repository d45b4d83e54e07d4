/* The quick decoder, for live limits and for statistics. It estimates a converted value in doubles, with a bound on
 * the error. Wherever that leaves any doubt, the exact conversion decides, so both give the same answers. */
#pragma once

#include "dictionary/limits.h"

#include <math.h>
#include <string.h>

/* Eight bytes of a packet, taken as one number. */
typedef struct {
    uint32_t byte;
    bool little_endian;
} Window;

enum { WINDOW_SIZE = 8 };

/* From a field's bits to a double. A narrow integer has at most 52 bits. */
typedef enum { QUICK_DECODER_NARROW, QUICK_DECODER_WIDE, QUICK_DECODER_SINGLE, QUICK_DECODER_DOUBLE } QuickDecoderForm;

typedef struct {
    double low, high;
} Band;

/* Estimates within `inside` are surely within a pair of bounds, and those beyond `reach` are surely not. */
typedef struct {
    Band inside, reach;
} Fence;

typedef struct {
    const Parameter *parameter;
    const Limit *limit;      /* or NULL */
    const Conversion *curve; /* NULL if the raw value is the converted one */
    uint64_t mask, sign;     /* of the field's bits; `sign` is 0 unless they are a signed integer */
    Window window;           /* holds the field, unless `fits_no_window`, `shift` bits up */
    uint8_t shift, form;
    bool fits_no_window;
    double precision; /* bounds the error of a raw value's double and of the steps after it, relative to their size */
    double floor;     /* added to a size, since numbers near 0 lose precision */
    Fence first, red; /* the first bounds that a value meets on its way out, and the red ones */
} QuickDecoder;

/* The true value lies within `slack` of `value`. Without a curve the slack is 0: estimates are then in the order of
 * the true values, and the fences allow for the rest. */
typedef struct {
    double value, slack;
} Estimate;

/* Always sets `parameter` and `limit`. False for what cannot be estimated: text, bytes, plugins' conversions, and
 * fields that move or repeat. */
bool quick_decoder_init(QuickDecoder *decoder, const Parameter *parameter, const Limit *limit);
/* Reads the field from another window, if that holds it. */
bool quick_decoder_use_window(QuickDecoder *decoder, Window window);

static inline uint64_t window_read(Window window, const uint8_t *data)
{
    uint64_t word;
    memcpy(&word, data + window.byte, sizeof word);
    return window.little_endian ? GUINT64_FROM_LE(word) : GUINT64_FROM_BE(word);
}

/* False if the packet does not hold the field. */
static inline bool quick_decoder_read(const QuickDecoder *decoder, Bytes data, uint64_t *bits)
{
    if (!decoder->fits_no_window && decoder->window.byte + WINDOW_SIZE <= data.size)
        *bits = window_read(decoder->window, data.data) >> decoder->shift & decoder->mask;
    else if (field_end(&decoder->parameter->field) <= data.size)
        *bits = field_bits(&decoder->parameter->field, data);
    else
        return false;
    return true;
}

/* Its value is NaN where only the exact conversion can tell. */
Estimate quick_decoder_convert(const QuickDecoder *decoder, double raw);

static inline bool quick_decoder_is_float(const QuickDecoder *decoder)
{
    return decoder->form == QUICK_DECODER_SINGLE || decoder->form == QUICK_DECODER_DOUBLE;
}

/* The raw value of an integer field. */
static inline Wide quick_decoder_integer(const QuickDecoder *decoder, uint64_t bits)
{
    return (Wide)(bits ^ decoder->sign) - decoder->sign;
}

static inline Estimate quick_decoder_estimate(const QuickDecoder *decoder, uint64_t bits)
{
    double raw;
    if (decoder->form == QUICK_DECODER_SINGLE)
        raw = (SingleBits){bits}.real;
    else if (decoder->form == QUICK_DECODER_DOUBLE)
        raw = (DoubleBits){bits}.real;
    else if (decoder->form == QUICK_DECODER_NARROW || decoder->sign)
        raw = (double)(int64_t)((bits ^ decoder->sign) - decoder->sign);
    else
        raw = (double)bits;
    return decoder->curve ? quick_decoder_convert(decoder, raw) : (Estimate){raw, 0};
}

static inline bool fence_surely_holds(const Fence *fence, Estimate estimate)
{
    return (estimate.value - estimate.slack > fence->inside.low) &
           (estimate.value + estimate.slack < fence->inside.high);
}

static inline bool fence_surely_broken(const Fence *fence, Estimate estimate)
{
    return (estimate.value + estimate.slack < fence->reach.low) | (estimate.value - estimate.slack > fence->reach.high);
}

/* For a quick decoder with a limit. False if only the exact value can tell. */
static inline bool quick_decoder_check(const QuickDecoder *decoder, Estimate estimate, LimitState *state)
{
    *state = LIMIT_OK;
    if (fence_surely_holds(&decoder->first, estimate))
        return true;
    *state = fence_surely_broken(&decoder->red, estimate) ? LIMIT_ALARM : LIMIT_WARNING;
    return *state == LIMIT_ALARM ||
           (fence_surely_broken(&decoder->first, estimate) && fence_surely_holds(&decoder->red, estimate));
}

Value quick_decoder_exact(const QuickDecoder *decoder, uint64_t bits);
