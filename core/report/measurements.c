#include "report/measurements.h"

#include "event/pack.h"
#include "report/format.h"

#include <math.h>
#include <string.h>

/* Bounds are less exact than what was judged. */
#define ROUNDING 1e-6

const char *const MEASUREMENT_COLUMNS[] = {"satellite", "serial",       "case",     "step",    "round", "requirement",
                                           "parameter", "value",        "unit",     "low",     "high",  "verdict",
                                           "utc",       "step_verdict", "baseline", "command", "place"};

struct MeasurementReader {
    RunSummary *summary;
    MeasurementVisitor visit;
    void *context;
    GPtrArray *sequences; /* of the events to read, for each of the record's satellites */
    GPtrArray *findings;  /* that wait for their result */
    EventSink results;
};

MeasurementReader *measurement_reader_new(RunSummary *summary, MeasurementVisitor visit, void *context)
{
    MeasurementReader *reader = g_new(MeasurementReader, 1);
    *reader =
        (MeasurementReader){summary, visit, context, g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                            .findings = g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < summary->facts->satellite_count; i++)
        g_ptr_array_add(reader->sequences, g_array_new(FALSE, FALSE, sizeof(int64_t)));
    for (guint i = 0; i < summary->steps->len; i++) {
        const GArray *samples = ((const StepSummary *)summary->steps->pdata[i])->samples;
        for (guint s = 0; samples && s < samples->len; s++) {
            const Sample *sample = &g_array_index(samples, Sample, s);
            g_array_append_val(reader->sequences->pdata[sample->satellite], sample->sequence);
        }
    }
    return reader;
}

void measurement_reader_free(MeasurementReader *reader)
{
    g_ptr_array_unref(reader->sequences);
    g_ptr_array_unref(reader->findings);
    g_free(reader);
}

/* The record's text has every digit, which its number lacks beyond 53 bits. */
static char *bare_value(const char *observed, const char *unit, double number)
{
    size_t length = observed ? strlen(observed) : 0, unit_length = unit ? strlen(unit) : 0;
    if (!length || (isnan(number) && g_str_equal(observed, "no value")))
        return NULL;
    if (isnan(number) && length > 1 && observed[0] == '"' && observed[length - 1] == '"')
        return g_strndup(observed + 1, length - 2);
    bool has_unit = unit_length && length > unit_length + 1 && g_str_has_suffix(observed, unit) &&
                    observed[length - unit_length - 1] == ' ';
    return g_strndup(observed, has_unit ? length - unit_length - 1 : length);
}

/* A threshold is worked out in binary, so its last two digits may be noise. */
static Words threshold(double number)
{
    bool is_whole = number == rint(number) && fabs(number) < 1e19;
    return isnan(number) ? (Words){0} : is_whole ? words_integer((Wide)number) : words_format("%.15g", number);
}

/* Whether the value is on the side of its bounds that its truth says. That is not so of a counter's range that goes
 * round its end, of the range that a failed `ne` or `never` forbids, nor of any `never` in older records. */
static bool bounds_fit(const Finding *finding)
{
    double margin = fmin(finding->value - finding->low, finding->high - finding->value);
    double noise = ROUNDING * fmax(fabs(finding->value), fabs(finding->baseline_value));
    /* A range with two ends includes them. */
    bool is_inside = margin > noise || (margin >= 0 && !isnan(finding->low) && !isnan(finding->high));
    return !(finding->truth == TRUTH_TRUE && margin < -noise) && !(finding->truth == TRUTH_FALSE && is_inside);
}

static void hand_on(const MeasurementReader *reader, const StepRef *step, const char *observed, Measurement *row)
{
    const RecordedSatellite *satellite = &reader->summary->facts->satellites[row->satellite];
    g_autofree char *value = bare_value(observed, row->cells[MEASUREMENT_UNIT], row->number);
    Words utc = words_time(row->at);
    row->cells[MEASUREMENT_SATELLITE] = satellite->id;
    row->cells[MEASUREMENT_SERIAL] = satellite->serial;
    row->cells[MEASUREMENT_CASE] = step->case_name;
    row->cells[MEASUREMENT_STEP] = step->label;
    row->cells[MEASUREMENT_ROUND] = step->round;
    row->cells[MEASUREMENT_COMMAND] = step->command;
    row->cells[MEASUREMENT_PLACE] = step->place;
    row->cells[MEASUREMENT_VALUE] = value;
    row->cells[MEASUREMENT_UTC] = utc.text;
    reader->visit(reader->context, row);
}

static void take_finding(const MeasurementReader *reader, const Finding *finding, const Event *event)
{
    const Result *result = &event->result;
    /* Only in a step that was judged to its end can one criterion be called better than the whole. */
    Verdict verdict = result->verdict == VERDICT_FAIL && finding->truth == TRUTH_TRUE ? VERDICT_PASS : result->verdict;
    bool fit = bounds_fit(finding);
    Words low = threshold(fit ? finding->low : NAN), high = threshold(fit ? finding->high : NAN);
    g_autofree char *baseline = bare_value(finding->baseline, finding->unit, finding->baseline_value);
    Nanos at = finding->delay < 0 ? event->at : MIN(event->at - result->elapsed + finding->delay, event->at);
    hand_on(reader, &result->step, finding->observed,
            &(Measurement){event->satellite,
                           at,
                           finding->value,
                           {[MEASUREMENT_REQUIREMENT] = result->requirement,
                            [MEASUREMENT_PARAMETER] = finding->parameter,
                            [MEASUREMENT_UNIT] = finding->unit,
                            [MEASUREMENT_LOW] = low.text,
                            [MEASUREMENT_HIGH] = high.text,
                            [MEASUREMENT_VERDICT] = VERDICT_NAMES[verdict],
                            [MEASUREMENT_STEP_VERDICT] = VERDICT_NAMES[result->verdict],
                            [MEASUREMENT_BASELINE] = baseline},
                           finding});
}

static void take_sample(const MeasurementReader *reader, const Event *event)
{
    const RecordedValue *sample = &event->sample;
    hand_on(reader, &sample->step, sample->observed,
            &(Measurement){event->satellite,
                           event->at,
                           sample->value,
                           {[MEASUREMENT_REQUIREMENT] = sample->requirement,
                            [MEASUREMENT_PARAMETER] = sample->parameter,
                            [MEASUREMENT_UNIT] = sample->unit,
                            [MEASUREMENT_VERDICT] = VERDICT_NAMES[VERDICT_UNJUDGED]},
                           NULL});
}

static void take(void *context, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    MeasurementReader *reader = context;
    if (event->kind == EVENT_SAMPLE)
        take_sample(reader, event);
    if (event->kind == EVENT_FINDING)
        g_ptr_array_add(reader->findings, event_copy(event));
    if (event->kind != EVENT_RESULT && event->kind != EVENT_INTENT)
        return;
    Event result = run_summary_result(event);
    for (guint i = 0; i < reader->findings->len; i++) {
        const Finding *finding = &((const Event *)reader->findings->pdata[i])->finding;
        if (finding->attempt == result.result.attempt)
            take_finding(reader, finding, &result);
    }
    g_ptr_array_set_size(reader->findings, 0);
    if (reader->results.emit)
        sink_emit(reader->results, &result);
}

static int compare_sequences(gconstpointer left, gconstpointer right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

void measurement_reader_read(MeasurementReader *reader, const SatelliteSummary *satellite, EventSink results)
{
    GArray *sequences = reader->sequences->pdata[satellite->index];
    for (guint i = 0; i < satellite->attempts->len; i++) {
        const AttemptSummary *attempt = &g_array_index(satellite->attempts, AttemptSummary, i);
        if (attempt->replaced)
            continue;
        for (uint32_t p = 0; p < attempt->part_count; p++)
            g_array_append_val(sequences,
                               g_array_index(reader->summary->parts, Part, attempt->first_part + p).sequence);
        int64_t key = run_summary_key(attempt);
        g_array_append_val(sequences, key);
    }
    g_array_sort(sequences, compare_sequences);
    reader->results = results;
    run_summary_pick(reader->summary, sequences, take, reader);
    g_free(g_array_steal(sequences, NULL));
}

void measurements_each(RunSummary *summary, MeasurementVisitor visit, void *context)
{
    g_autoptr(MeasurementReader) reader = measurement_reader_new(summary, visit, context);
    for (size_t i = 0; i < summary->satellite_count; i++)
        measurement_reader_read(reader, &summary->satellites[i], (EventSink){0});
}
