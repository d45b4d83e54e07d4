/* Packets of one kind are gathered in batches, turned so that each window's words lie side by side. A batch that a
 * quick decoder cannot settle is taken again value by value, and only the doubtful values are converted exactly. */
#include "decode/statistics.h"

#include "decode/batch_decode.h"

/* Rows that are a power of two apart would compete for a few places in the cache. */
enum { ROW_SIZE = BATCH_SIZE + 8 };

enum { CACHE_SIZE = 256 };

/* A raw value that has been counted, so that it is no new extreme. */
typedef struct {
    uint64_t bits;
    double number; /* its converted value */
    bool known, outside;
} CachedValue;

typedef struct {
    QuickDecoder decoder;
    size_t row; /* of its window */
    Extreme least, greatest;
    uint64_t count, numbers, outside;
    long double sum;
    Value exact_least, exact_greatest; /* of the values that had no estimate */
    double rounded_least, rounded_greatest;
    /* A value that sits on a bound, or outside a table, is likely to come again. */
    uint64_t remembered_bits;
    Value remembered;
    CachedValue *cache; /* by their low bits, for a number in a fixed place that a plugin converts */
} Accumulator;

typedef struct {
    Accumulator *series;                      /* by parameter */
    GPtrArray *windowed, *windowless, *exact; /* those series again, by how they are read */
    GArray *windows;                          /* the first rows of `words`; each series without one has one more */
    size_t big_endian_count;                  /* of `windows`, where they come first */
    uint64_t *words;
    size_t gathered; /* packets in the batch */
    size_t size;     /* how many bytes each of them holds, up to `reach` */
    size_t reach;    /* where the last window ends */
    uint8_t *padded; /* `reach` bytes, for a packet that has fewer */
} PacketBatch;

struct Statistics {
    const Limits *limits;
    size_t set, packet_count;
    PacketBatch **batches; /* by packet; NULL until one comes */
};

Statistics *statistics_new(const Telemetry *telemetry, const Limits *limits, size_t set)
{
    Statistics *statistics = g_new(Statistics, 1);
    *statistics = (Statistics){limits, set, telemetry->packet_count, g_new0(PacketBatch *, telemetry->packet_count)};
    return statistics;
}

void statistics_free(Statistics *statistics)
{
    for (size_t i = 0; i < statistics->packet_count; i++) {
        PacketBatch *batch = statistics->batches[i];
        if (!batch)
            continue;
        for (guint s = 0; s < batch->exact->len; s++)
            g_free(((Accumulator *)batch->exact->pdata[s])->cache);
        g_free(batch->series);
        g_ptr_array_unref(batch->windowed);
        g_ptr_array_unref(batch->windowless);
        g_ptr_array_unref(batch->exact);
        g_array_unref(batch->windows);
        g_free(batch->words);
        g_free(batch->padded);
        g_free(batch);
    }
    g_free(statistics->batches);
    g_free(statistics);
}

static int compare_windows(const void *left, const void *right)
{
    Window a = (*(Accumulator *const *)left)->decoder.window, b = (*(Accumulator *const *)right)->decoder.window;
    return a.little_endian != b.little_endian ? a.little_endian - b.little_endian
                                              : (a.byte > b.byte) - (a.byte < b.byte);
}

/* Neighbouring fields share a window. */
static void assign_rows(PacketBatch *batch)
{
    g_ptr_array_sort(batch->windowed, compare_windows);
    GArray *windows = batch->windows;
    for (guint i = 0; i < batch->windowed->len; i++) {
        Accumulator *series = batch->windowed->pdata[i];
        if (!i || !quick_decoder_use_window(&series->decoder, g_array_index(windows, Window, windows->len - 1)))
            g_array_append_val(windows, series->decoder.window);
        series->row = windows->len - 1;
        batch->big_endian_count = series->decoder.window.little_endian ? batch->big_endian_count : windows->len;
        batch->reach = MAX(batch->reach, series->decoder.window.byte + WINDOW_SIZE);
    }
    for (guint i = 0; i < batch->windowless->len; i++) {
        Accumulator *series = batch->windowless->pdata[i];
        series->row = windows->len + i;
        batch->reach = MAX(batch->reach, field_end(&series->decoder.parameter->field));
    }
}

static PacketBatch *batch_new(const Statistics *statistics, const Packet *packet)
{
    PacketBatch *batch = g_new(PacketBatch, 1);
    *batch = (PacketBatch){.series = g_new0(Accumulator, packet->parameter_count),
                           .windowed = g_ptr_array_new(),
                           .windowless = g_ptr_array_new(),
                           .exact = g_ptr_array_new(),
                           .windows = g_array_sized_new(FALSE, FALSE, sizeof(Window), 1)};
    for (size_t i = 0; i < packet->parameter_count; i++) {
        const Parameter *parameter = &packet->parameters[i];
        Accumulator *series = &batch->series[i];
        series->least.estimate.value = INFINITY;
        series->greatest.estimate.value = -INFINITY;
        bool quick = quick_decoder_init(&series->decoder, parameter,
                                        limits_of_parameter(statistics->limits, statistics->set, parameter));
        /* Until a float has extremes, they are not-a-number, which no value ties with. */
        series->least.bits = series->greatest.bits = series->decoder.mask;
        if (!quick && !parameter->placement && field_is_number(&parameter->field))
            series->cache = g_new0(CachedValue, CACHE_SIZE);
        g_ptr_array_add(!quick                           ? batch->exact
                        : series->decoder.fits_no_window ? batch->windowless
                                                         : batch->windowed,
                        series);
    }
    assign_rows(batch);
    batch->words = g_new(uint64_t, (batch->windows->len + batch->windowless->len) * ROW_SIZE);
    batch->padded = g_malloc0(batch->reach);
    return batch;
}

static Value outermost(Value known, Value other, Ordering direction)
{
    return known.kind == VALUE_NONE || value_compare(other, known) == direction ? other : known;
}

static void add_exact(Accumulator *series, Value value)
{
    series->count++;
    series->outside += series->decoder.limit && limit_check(series->decoder.limit, value) != LIMIT_OK;
    double number = value.kind == VALUE_REAL ? value.real : value_to_double(value);
    if (isnan(number))
        return;
    series->numbers++;
    series->sum += number;
    if (number > series->rounded_least && number < series->rounded_greatest)
        return;
    series->exact_least = outermost(series->exact_least, value, ORDER_LESS);
    series->exact_greatest = outermost(series->exact_greatest, value, ORDER_GREATER);
    series->rounded_least = value_to_double(series->exact_least);
    series->rounded_greatest = value_to_double(series->exact_greatest);
}

static Value exact_value(Accumulator *series, uint64_t bits)
{
    if (series->remembered.kind == VALUE_NONE || series->remembered_bits != bits) {
        series->remembered_bits = bits;
        series->remembered = quick_decoder_exact(&series->decoder, bits);
    }
    return series->remembered;
}

static inline void offer_extreme(const QuickDecoder *decoder, Extreme *extreme, Extreme offer, Ordering direction)
{
    double lead = (offer.estimate.value - extreme->estimate.value) * direction;
    double doubt = offer.estimate.slack + extreme->estimate.slack;
    if (lead > doubt || (lead >= -doubt && offer.bits != extreme->bits &&
                         value_compare(quick_decoder_exact(decoder, offer.bits),
                                       quick_decoder_exact(decoder, extreme->bits)) == direction))
        *extreme = offer;
}

static void add_one_by_one(Accumulator *series, const uint64_t *windows, size_t count)
{
    const QuickDecoder *decoder = &series->decoder;
    long double sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = windows[i] >> decoder->shift & decoder->mask;
        Estimate estimate = quick_decoder_estimate(decoder, bits);
        if (!isfinite(estimate.value + estimate.slack)) {
            add_exact(series, exact_value(series, bits));
            continue;
        }
        series->count++;
        series->numbers++;
        sum += estimate.value;
        offer_extreme(decoder, &series->least, (Extreme){bits, estimate}, ORDER_LESS);
        offer_extreme(decoder, &series->greatest, (Extreme){bits, estimate}, ORDER_GREATER);
        LimitState state = LIMIT_OK;
        if (decoder->limit && !quick_decoder_check(decoder, estimate, &state))
            state = limit_check(decoder->limit, exact_value(series, bits));
        series->outside += state != LIMIT_OK;
    }
    series->sum += sum;
}

static bool has_extremes(const Accumulator *series)
{
    return isfinite(series->least.estimate.value);
}

static void empty_batch(PacketBatch *batch, const GPtrArray *list)
{
    for (guint i = 0; i < list->len; i++) {
        Accumulator *series = list->pdata[i];
        if (batch->size < batch->reach && field_end(&series->decoder.parameter->field) > batch->size)
            continue;
        const uint64_t *windows = batch->words + series->row * ROW_SIZE;
        BatchSummary summary;
        if (batch->gathered == BATCH_SIZE && (has_extremes(series) || quick_decoder_is_float(&series->decoder)) &&
            quick_decoder_summarise(&series->decoder, windows, &series->least, &series->greatest, &summary)) {
            series->count += BATCH_SIZE;
            series->numbers += summary.numbers;
            series->sum += summary.sum;
            series->outside += summary.outside;
        } else {
            add_one_by_one(series, windows, batch->gathered);
        }
    }
}

static void settle(PacketBatch *batch)
{
    if (!batch->gathered)
        return;
    empty_batch(batch, batch->windowed);
    empty_batch(batch, batch->windowless);
    batch->gathered = 0;
}

static inline uint64_t *copy_windows(const Window *windows, size_t first, size_t end, bool little_endian,
                                     const uint8_t *data, uint64_t *word)
{
#pragma GCC unroll 4
    for (size_t i = first; i < end; i++, word += ROW_SIZE)
        *word = window_read((Window){windows[i].byte, little_endian}, data);
    return word;
}

static void gather(PacketBatch *batch, Bytes data)
{
    size_t size = MIN(data.size, batch->reach);
    if (size != batch->size || batch->gathered == BATCH_SIZE)
        settle(batch);
    batch->size = size;
    if (size < batch->reach)
        data = (Bytes){size ? memcpy(batch->padded, data.data, size) : batch->padded, batch->reach};
    uint64_t *word = batch->words + batch->gathered++;
    const Window *windows = (const Window *)batch->windows->data;
    word = copy_windows(windows, 0, batch->big_endian_count, false, data.data, word);
    word = copy_windows(windows, batch->big_endian_count, batch->windows->len, true, data.data, word);
    for (guint i = 0; i < batch->windowless->len; i++, word += ROW_SIZE)
        *word = field_bits(&((const Accumulator *)batch->windowless->pdata[i])->decoder.parameter->field, data);
}

static bool read_exact(Accumulator *series, Bytes data, size_t nth, Value *value, GError **error)
{
    const Parameter *parameter = series->decoder.parameter;
    Reading reading = parameter_read(parameter, data, nth);
    if (reading.fault)
        return fail(error, "%s.%s: %s", parameter->packet->name, parameter->name, reading.fault);
    add_exact(series, *value = reading.value);
    return true;
}

static bool add_each(Accumulator *series, Bytes data, GError **error)
{
    Value value;
    for (size_t nth = 0, count = parameter_count(series->decoder.parameter, data); nth < count; nth++)
        if (!read_exact(series, data, nth, &value, error))
            return false;
    return true;
}

/* Telemetry seldom strays far, so most values have been converted before. */
static bool add_cached(Accumulator *series, Bytes data, GError **error)
{
    const Field *field = &series->decoder.parameter->field;
    if (field_end(field) > data.size)
        return true;
    uint64_t bits = field_bits(field, data), outside = series->outside;
    CachedValue *cached = &series->cache[bits % CACHE_SIZE];
    if (!cached->known || cached->bits != bits) {
        Value value = value_none();
        bool read = read_exact(series, data, 0, &value, error);
        *cached = (CachedValue){bits, value_to_double(value), read, series->outside > outside};
        return read;
    }
    series->count++;
    series->outside += cached->outside;
    if (!isnan(cached->number)) {
        series->numbers++;
        series->sum += cached->number;
    }
    return true;
}

bool statistics_add(Statistics *statistics, const Packet *packet, Bytes data, GError **error)
{
    PacketBatch *batch = statistics->batches[packet->index];
    if (!batch)
        batch = statistics->batches[packet->index] = batch_new(statistics, packet);
    if (batch->reach)
        gather(batch, data);
    for (guint i = 0; i < batch->exact->len; i++) {
        Accumulator *series = batch->exact->pdata[i];
        if (!(series->cache ? add_cached : add_each)(series, data, error))
            return false;
    }
    return true;
}

ParameterStatistics statistics_of(Statistics *statistics, const Parameter *parameter)
{
    PacketBatch *batch = statistics->batches[parameter->packet->index];
    if (!batch)
        return (ParameterStatistics){0};
    settle(batch);
    const Accumulator *series = &batch->series[parameter->index];
    ParameterStatistics of_parameter = {series->count, series->exact_least, series->exact_greatest, value_none(),
                                        series->outside};
    if (has_extremes(series)) {
        of_parameter.least =
            outermost(of_parameter.least, quick_decoder_exact(&series->decoder, series->least.bits), ORDER_LESS);
        of_parameter.greatest = outermost(of_parameter.greatest,
                                          quick_decoder_exact(&series->decoder, series->greatest.bits), ORDER_GREATER);
    }
    if (series->numbers) {
        /* Rounding in the sum must not put the mean of a steady 3.3 beside 3.3. */
        Value mean = value_real((double)(series->sum / series->numbers));
        of_parameter.mean =
            outermost(outermost(mean, of_parameter.least, ORDER_GREATER), of_parameter.greatest, ORDER_LESS);
    }
    return of_parameter;
}
