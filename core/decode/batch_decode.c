/* Four packets at a time. The one source is compiled for each instruction set. */
#include "decode/batch_decode.h"

#include "dictionary/conversion_private.h"

enum { LANES = 4, VECTORS = BATCH_SIZE / LANES };

typedef double Reals __attribute__((vector_size(8 * LANES)));
typedef uint64_t Words __attribute__((vector_size(8 * LANES)));
typedef uint64_t LooseWords __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
typedef uint32_t Halves __attribute__((vector_size(4 * LANES)));
typedef float Singles __attribute__((vector_size(4 * LANES)));

typedef struct {
    Words bits[VECTORS];
    Words holes[VECTORS]; /* where the raw value is not a number; read only in a batch that is `holed` */
    Reals values[VECTORS], slacks[VECTORS];
} Batch;

#define STEP static inline __attribute__((always_inline))
#define EACH_VECTOR _Pragma("GCC unroll 4") for (int i = 0; i < VECTORS; i++)
/* Set in the last place of 2^52, a number of up to 52 bits becomes a double without an instruction for that. */
#define EXACT_REALS(words, offset) ((Reals)((words) ^ UINT64_C(0x4330000000000000)) - (0x1p52 + (double)(offset)))
#define HOLES(i) (holed ? batch->holes[i] : (Words){0})
#define TOTAL(lanes) (((lanes)[0] + (lanes)[1]) + ((lanes)[2] + (lanes)[3]))
#define ANY(mask) ((mask)[0] | (mask)[1] | (mask)[2] | (mask)[3])

STEP void read_raws(const QuickDecoder *decoder, const LooseWords *windows, Batch *batch)
{
    const uint64_t mask = decoder->mask, sign = decoder->sign;
    const Words shift = (Words){0} + decoder->shift;
#define EACH_RAW(formula) \
    EACH_VECTOR \
    { \
        Words bits = batch->bits[i] = windows[i] >> shift & mask; \
        batch->values[i] = (formula); \
    }
    if (decoder->form == QUICK_DECODER_NARROW)
        EACH_RAW(EXACT_REALS(bits ^ sign, (int64_t)sign))
    else if (decoder->form == QUICK_DECODER_WIDE)
        EACH_RAW(EXACT_REALS((bits ^ sign) >> 32, sign >> 32) * 0x1p32 + EXACT_REALS(bits & UINT32_MAX, 0))
    else if (decoder->form == QUICK_DECODER_SINGLE)
        EACH_RAW(__builtin_convertvector((Singles) __builtin_convertvector(bits, Halves), Reals))
    else
        EACH_RAW((Reals)bits)
}

STEP unsigned find_holes(Batch *batch)
{
    Words counts = {0};
    EACH_VECTOR
    {
        batch->holes[i] = ~(Words)(batch->values[i] <= INFINITY);
        counts -= batch->holes[i];
    }
    return TOTAL(counts);
}

STEP void convert_poly(const QuickDecoder *decoder, const double *terms, size_t count, Batch *batch)
{
    const double floor = decoder->floor, precision = decoder->precision;
    EACH_VECTOR
    {
        Reals raw = batch->values[i], raw_size = (Reals)((Words)raw & INT64_MAX) + floor;
        Reals value = (Reals){0} + terms[count - 1], size = (Reals){0} + fabs(terms[count - 1]);
        for (size_t power = count - 1; power--;) {
            value = value * raw + terms[power];
            size = size * raw_size + fabs(terms[power]);
        }
        batch->values[i] = value;
        batch->slacks[i] = (size + floor) * precision;
    }
}

STEP void convert(const QuickDecoder *decoder, Batch *batch)
{
    const Conversion *curve = decoder->curve;
    if (curve->kind == CONVERSION_TABLE)
        for (int i = 0; i < BATCH_SIZE; i++) {
            Estimate estimate = quick_decoder_convert(decoder, batch->values[i / LANES][i % LANES]);
            batch->values[i / LANES][i % LANES] = estimate.value;
            batch->slacks[i / LANES][i % LANES] = estimate.slack;
        }
    /* With the usual lengths spelt out, the compiler keeps the terms in registers. */
    else if (curve->count == 2)
        convert_poly(decoder, (double[]){curve->rough_terms[0], curve->rough_terms[1]}, 2, batch);
    else if (curve->count == 3)
        convert_poly(decoder, (double[]){curve->rough_terms[0], curve->rough_terms[1], curve->rough_terms[2]}, 3,
                     batch);
    else
        convert_poly(decoder, curve->rough_terms, curve->count, batch);
}

/* Where each raw value has an estimate of its own, a tie with an extreme is that extreme. */
STEP bool within_distinct_extremes(const Batch *batch, const Extreme *least, const Extreme *greatest)
{
    const double low = least->estimate.value, high = greatest->estimate.value;
    Words beyond = {0};
    EACH_VECTOR
    {
        beyond |= (Words)(batch->values[i] < low) | (Words)(batch->values[i] > high);
    }
    return !ANY(beyond);
}

STEP bool within_extremes(const Batch *batch, bool curved, bool holed, const Extreme *least, const Extreme *greatest)
{
    const double low = least->estimate.value + least->estimate.slack;
    const double high = greatest->estimate.value - greatest->estimate.slack;
    Words within = ~(Words){0};
    EACH_VECTOR
    {
        Reals lower = curved ? batch->values[i] - batch->slacks[i] : batch->values[i];
        Reals upper = curved ? batch->values[i] + batch->slacks[i] : batch->values[i];
        within &= HOLES(i) | (((Words)(lower > low) | (Words)(batch->bits[i] == least->bits)) &
                              ((Words)(upper < high) | (Words)(batch->bits[i] == greatest->bits)));
    }
    return !ANY(~within);
}

STEP bool count_outside(const QuickDecoder *decoder, const Batch *batch, bool curved, bool holed, unsigned *count)
{
    const Band inside = decoder->first.inside, reach = decoder->first.reach;
    Words sure = ~(Words){0}, counts = {0};
    EACH_VECTOR
    {
        Reals lower = curved ? batch->values[i] - batch->slacks[i] : batch->values[i];
        Reals upper = curved ? batch->values[i] + batch->slacks[i] : batch->values[i];
        Words outside = HOLES(i) | (Words)(upper < reach.low) | (Words)(lower > reach.high);
        sure &= outside | ((Words)(lower > inside.low) & (Words)(upper < inside.high));
        counts -= outside;
    }
    *count = TOTAL(counts);
    return !ANY(~sure);
}

STEP double add_up(Batch *batch, bool holed)
{
    Reals *values = batch->values;
    for (int i = 0; holed && i < VECTORS; i++)
        values[i] = (Reals)((Words)values[i] & ~batch->holes[i]);
    Reals sum = {0};
    for (int i = 0; i < VECTORS; i += 4)
        sum += (values[i] + values[i + 1]) + (values[i + 2] + values[i + 3]);
    return TOTAL(sum);
}

STEP bool settle(const QuickDecoder *decoder, Batch *batch, bool holed, const Extreme *least, const Extreme *greatest,
                 BatchSummary *summary)
{
    bool settled;
    if (decoder->curve) {
        convert(decoder, batch);
        settled = within_extremes(batch, true, holed, least, greatest) &&
                  (!decoder->limit || count_outside(decoder, batch, true, holed, &summary->outside));
    } else {
        settled = (decoder->form == QUICK_DECODER_WIDE ? within_extremes(batch, false, holed, least, greatest)
                                                       : within_distinct_extremes(batch, least, greatest)) &&
                  (!decoder->limit || count_outside(decoder, batch, false, holed, &summary->outside));
    }
    summary->sum = add_up(batch, holed);
    return settled && isfinite(summary->sum);
}

STEP bool summarise(const QuickDecoder *decoder, const uint64_t *windows, const Extreme *least, const Extreme *greatest,
                    BatchSummary *summary)
{
    Batch batch;
    read_raws(decoder, (const LooseWords *)windows, &batch);
    unsigned holes = quick_decoder_is_float(decoder) ? find_holes(&batch) : 0;
    *summary = (BatchSummary){.numbers = BATCH_SIZE - holes};
    return holes ? settle(decoder, &batch, true, least, greatest, summary)
                 : settle(decoder, &batch, false, least, greatest, summary);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static bool summarise_avx2(const QuickDecoder *decoder, const uint64_t *windows,
                                                           const Extreme *least, const Extreme *greatest,
                                                           BatchSummary *summary)
{
    return summarise(decoder, windows, least, greatest, summary);
}
#endif

bool quick_decoder_summarise(const QuickDecoder *decoder, const uint64_t windows[BATCH_SIZE], const Extreme *least,
                             const Extreme *greatest, BatchSummary *summary)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return summarise_avx2(decoder, windows, least, greatest, summary);
#endif
    return summarise(decoder, windows, least, greatest, summary);
}
