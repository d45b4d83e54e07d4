/* Packets of one kind are gathered in batches, turned so that each window's words lie side by side. A batch that a
 * quick decoder cannot settle is taken again value by value, and only the doubtful values are converted exactly. */
#include "decode/statistics.h"
#include "dictionary/quick_decode.h"

/* Rows that are a power of two apart would compete for a few places in the cache. */
enum { ROW_SIZE = BATCH_SIZE + 8 };

enum { RECALLED = 256 };

/* A raw value that has been counted, so that it is no new extreme. */
typedef struct {
    uint64_t bits;
    double number; /* its converted value */
    bool known, outside;
} Recall;

typedef struct {
    QuickDecoder quick_decoder;
    size_t row; /* of its window */
    Extreme least, greatest;
    uint64_t count, numbers, outside;
    long double sum;
    Value exact_least, exact_greatest; /* of the values that had no estimate */
    /* A value that sits on a bound, or outside a table, is likely to come again. */
    uint64_t remembered_bits;
    Value remembered;
    Recall *recalls; /* by their low bits, for a number in a fixed place that a plugin converts */
} Series;

typedef struct {
    Series *series;                        /* by parameter */
    GPtrArray *windowed, *awkward, *exact; /* those series again, by how they are read */
    GArray *windows;                       /* the first rows of `words`; each awkward series has one more */
    size_t big_endian_count;               /* of `windows`, where they come first */
    uint64_t *words;
    size_t gathered; /* packets in the batch */
    size_t size;     /* how many bytes each of them holds, up to `reach` */
    size_t reach;    /* where the last window ends */
    uint8_t *padded; /* `reach` bytes, for a packet that has fewer */
} Sheet;

struct Statistics {
    const Limits *limits;
    size_t set, packet_count;
    Sheet **sheets; /* by packet; NULL until one comes */
};

Statistics *statistics_new(const Telemetry *telemetry, const Limits *limits, size_t set)
{
    Statistics *statistics = g_new(Statistics, 1);
    *statistics = (Statistics){limits, set, telemetry->packet_count, g_new0(Sheet *, telemetry->packet_count)};
    return statistics;
}

void statistics_free(Statistics *statistics)
{
    for (size_t i = 0; i < statistics->packet_count; i++) {
        Sheet *sheet = statistics->sheets[i];
        if (!sheet)
            continue;
        for (guint s = 0; s < sheet->exact->len; s++)
            g_free(((Series *)sheet->exact->pdata[s])->recalls);
        g_free(sheet->series);
        g_ptr_array_unref(sheet->windowed);
        g_ptr_array_unref(sheet->awkward);
        g_ptr_array_unref(sheet->exact);
        g_array_unref(sheet->windows);
        g_free(sheet->words);
        g_free(sheet->padded);
        g_free(sheet);
    }
    g_free(statistics->sheets);
    g_free(statistics);
}

static int compare_windows(const void *left, const void *right)
{
    Window a = (*(Series *const *)left)->quick_decoder.window, b = (*(Series *const *)right)->quick_decoder.window;
    return a.little_endian != b.little_endian ? a.little_endian - b.little_endian
                                              : (a.byte > b.byte) - (a.byte < b.byte);
}

/* Neighbouring fields share a window. */
static void assign_rows(Sheet *sheet)
{
    g_ptr_array_sort(sheet->windowed, compare_windows);
    GArray *windows = sheet->windows;
    for (guint i = 0; i < sheet->windowed->len; i++) {
        Series *series = sheet->windowed->pdata[i];
        if (!i || !quick_decoder_use_window(&series->quick_decoder, g_array_index(windows, Window, windows->len - 1)))
            g_array_append_val(windows, series->quick_decoder.window);
        series->row = windows->len - 1;
        sheet->big_endian_count = series->quick_decoder.window.little_endian ? sheet->big_endian_count : windows->len;
        sheet->reach = MAX(sheet->reach, series->quick_decoder.window.byte + WINDOW_SIZE);
    }
    for (guint i = 0; i < sheet->awkward->len; i++) {
        Series *series = sheet->awkward->pdata[i];
        series->row = windows->len + i;
        sheet->reach = MAX(sheet->reach, field_end(&series->quick_decoder.parameter->field));
    }
}

static Sheet *sheet_new(const Statistics *statistics, const Packet *packet)
{
    Sheet *sheet = g_new(Sheet, 1);
    *sheet = (Sheet){.series = g_new0(Series, packet->parameter_count),
                     .windowed = g_ptr_array_new(),
                     .awkward = g_ptr_array_new(),
                     .exact = g_ptr_array_new(),
                     .windows = g_array_sized_new(FALSE, FALSE, sizeof(Window), 1)};
    for (size_t i = 0; i < packet->parameter_count; i++) {
        const Parameter *parameter = &packet->parameters[i];
        Series *series = &sheet->series[i];
        series->least.estimate.value = INFINITY;
        series->greatest.estimate.value = -INFINITY;
        bool quick = quick_decoder_init(&series->quick_decoder, parameter,
                                        limits_of_parameter(statistics->limits, statistics->set, parameter));
        /* Until a float has extremes, they are not-a-number, which no value ties with. */
        series->least.bits = series->greatest.bits = series->quick_decoder.mask;
        if (!quick && !parameter->placement && field_is_number(&parameter->field))
            series->recalls = g_new0(Recall, RECALLED);
        g_ptr_array_add(!quick                          ? sheet->exact
                        : series->quick_decoder.awkward ? sheet->awkward
                                                        : sheet->windowed,
                        series);
    }
    assign_rows(sheet);
    sheet->words = g_new(uint64_t, (sheet->windows->len + sheet->awkward->len) * ROW_SIZE);
    sheet->padded = g_malloc0(sheet->reach);
    return sheet;
}

static Value outermost(Value known, Value other, Ordering direction)
{
    return known.kind == VALUE_NONE || value_compare(other, known) == direction ? other : known;
}

static void add_exact(Series *series, Value value)
{
    series->count++;
    series->outside += series->quick_decoder.limit && limit_check(series->quick_decoder.limit, value) != LIMIT_OK;
    if (!value_is_number(value) || value_is_nan(value))
        return;
    series->numbers++;
    series->sum += value_to_double(value);
    series->exact_least = outermost(series->exact_least, value, ORDER_LESS);
    series->exact_greatest = outermost(series->exact_greatest, value, ORDER_GREATER);
}

static Value exact_value(Series *series, uint64_t bits)
{
    if (series->remembered.kind == VALUE_NONE || series->remembered_bits != bits) {
        series->remembered_bits = bits;
        series->remembered = quick_decoder_exact(&series->quick_decoder, bits);
    }
    return series->remembered;
}

static inline void offer_extreme(const QuickDecoder *quick_decoder, Extreme *extreme, Extreme offer, Ordering direction)
{
    double lead = (offer.estimate.value - extreme->estimate.value) * direction;
    double doubt = offer.estimate.slack + extreme->estimate.slack;
    if (lead > doubt || (lead >= -doubt && offer.bits != extreme->bits &&
                         value_compare(quick_decoder_exact(quick_decoder, offer.bits),
                                       quick_decoder_exact(quick_decoder, extreme->bits)) == direction))
        *extreme = offer;
}

static void add_one_by_one(Series *series, const uint64_t *windows, size_t count)
{
    const QuickDecoder *quick_decoder = &series->quick_decoder;
    long double sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = windows[i] >> quick_decoder->shift & quick_decoder->mask;
        Estimate estimate = quick_decoder_estimate(quick_decoder, bits);
        if (!isfinite(estimate.value + estimate.slack)) {
            add_exact(series, exact_value(series, bits));
            continue;
        }
        series->count++;
        series->numbers++;
        sum += estimate.value;
        offer_extreme(quick_decoder, &series->least, (Extreme){bits, estimate}, ORDER_LESS);
        offer_extreme(quick_decoder, &series->greatest, (Extreme){bits, estimate}, ORDER_GREATER);
        LimitState state = LIMIT_OK;
        if (quick_decoder->limit && !quick_decoder_check(quick_decoder, estimate, &state))
            state = limit_check(quick_decoder->limit, exact_value(series, bits));
        series->outside += state != LIMIT_OK;
    }
    series->sum += sum;
}

static bool has_extremes(const Series *series)
{
    return isfinite(series->least.estimate.value);
}

static void empty_batch(Sheet *sheet, const GPtrArray *list)
{
    for (guint i = 0; i < list->len; i++) {
        Series *series = list->pdata[i];
        if (sheet->size < sheet->reach && field_end(&series->quick_decoder.parameter->field) > sheet->size)
            continue;
        const uint64_t *windows = sheet->words + series->row * ROW_SIZE;
        BatchSummary summary;
        if (sheet->gathered == BATCH_SIZE && (has_extremes(series) || quick_decoder_is_float(&series->quick_decoder)) &&
            quick_decoder_summarise(&series->quick_decoder, windows, &series->least, &series->greatest, &summary)) {
            series->count += BATCH_SIZE;
            series->numbers += summary.numbers;
            series->sum += summary.sum;
            series->outside += summary.outside;
        } else {
            add_one_by_one(series, windows, sheet->gathered);
        }
    }
}

static void settle(Sheet *sheet)
{
    if (!sheet->gathered)
        return;
    empty_batch(sheet, sheet->windowed);
    empty_batch(sheet, sheet->awkward);
    sheet->gathered = 0;
}

static inline uint64_t *copy_windows(const Window *windows, size_t first, size_t end, bool little_endian,
                                     const uint8_t *data, uint64_t *word)
{
#pragma GCC unroll 4
    for (size_t i = first; i < end; i++, word += ROW_SIZE)
        *word = window_read((Window){windows[i].byte, little_endian}, data);
    return word;
}

static void gather(Sheet *sheet, Bytes data)
{
    size_t size = MIN(data.size, sheet->reach);
    if (size != sheet->size || sheet->gathered == BATCH_SIZE)
        settle(sheet);
    sheet->size = size;
    if (size < sheet->reach)
        data = (Bytes){size ? memcpy(sheet->padded, data.data, size) : sheet->padded, sheet->reach};
    uint64_t *word = sheet->words + sheet->gathered++;
    const Window *windows = (const Window *)sheet->windows->data;
    word = copy_windows(windows, 0, sheet->big_endian_count, false, data.data, word);
    word = copy_windows(windows, sheet->big_endian_count, sheet->windows->len, true, data.data, word);
    for (guint i = 0; i < sheet->awkward->len; i++, word += ROW_SIZE)
        *word = field_bits(&((const Series *)sheet->awkward->pdata[i])->quick_decoder.parameter->field, data);
}

static bool read_exact(Series *series, Bytes data, size_t nth, Value *value, GError **error)
{
    const Parameter *parameter = series->quick_decoder.parameter;
    Reading reading = parameter_read(parameter, data, nth);
    if (reading.fault)
        return fail(error, "%s.%s: %s", parameter->packet->name, parameter->name, reading.fault);
    add_exact(series, *value = reading.value);
    return true;
}

static bool add_each(Series *series, Bytes data, GError **error)
{
    Value value;
    for (size_t nth = 0, count = parameter_count(series->quick_decoder.parameter, data); nth < count; nth++)
        if (!read_exact(series, data, nth, &value, error))
            return false;
    return true;
}

/* Telemetry seldom strays far, so most values have been converted before. */
static bool add_recalled(Series *series, Bytes data, GError **error)
{
    const Field *field = &series->quick_decoder.parameter->field;
    if (field_end(field) > data.size)
        return true;
    uint64_t bits = field_bits(field, data), outside = series->outside;
    Recall *recall = &series->recalls[bits % RECALLED];
    if (!recall->known || recall->bits != bits) {
        Value value = value_none();
        bool read = read_exact(series, data, 0, &value, error);
        *recall = (Recall){bits, value_to_double(value), read, series->outside > outside};
        return read;
    }
    series->count++;
    series->outside += recall->outside;
    if (!isnan(recall->number)) {
        series->numbers++;
        series->sum += recall->number;
    }
    return true;
}

bool statistics_add(Statistics *statistics, const Packet *packet, Bytes data, GError **error)
{
    Sheet *sheet = statistics->sheets[packet->index];
    if (!sheet)
        sheet = statistics->sheets[packet->index] = sheet_new(statistics, packet);
    if (sheet->reach)
        gather(sheet, data);
    for (guint i = 0; i < sheet->exact->len; i++) {
        Series *series = sheet->exact->pdata[i];
        if (!(series->recalls ? add_recalled : add_each)(series, data, error))
            return false;
    }
    return true;
}

ParameterStatistics statistics_statistics(Statistics *statistics, const Parameter *parameter)
{
    Sheet *sheet = statistics->sheets[parameter->packet->index];
    if (!sheet)
        return (ParameterStatistics){0};
    settle(sheet);
    const Series *series = &sheet->series[parameter->index];
    ParameterStatistics of_parameter = {series->count, series->exact_least, series->exact_greatest, value_none(),
                                        series->outside};
    if (has_extremes(series)) {
        of_parameter.least =
            outermost(of_parameter.least, quick_decoder_exact(&series->quick_decoder, series->least.bits), ORDER_LESS);
        of_parameter.greatest = outermost(
            of_parameter.greatest, quick_decoder_exact(&series->quick_decoder, series->greatest.bits), ORDER_GREATER);
    }
    if (series->numbers) {
        /* Rounding in the sum must not put the mean of a steady 3.3 beside 3.3. */
        Value mean = value_real((double)(series->sum / series->numbers));
        of_parameter.mean =
            outermost(outermost(mean, of_parameter.least, ORDER_GREATER), of_parameter.greatest, ORDER_LESS);
    }
    return of_parameter;
}
