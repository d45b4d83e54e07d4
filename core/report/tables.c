#include "report/tables.h"

#include "input/csv_out.h"
#include "report/format.h"
#include "report/markup.h"
#include "report/measurements.h"

#include <inttypes.h>

typedef struct {
    const SatelliteSummary *satellite;
    CsvOut *csv;
    Draft *junit;
    bool left_out_is_error;
    const RunFacts *facts;
} Tables;

static const char *const COLUMNS[] = {"satellite",   "step",   "round",       "action",    "command", "verdict",
                                      "delivery",    "reason", "elapsed_ms",  "utc",       "link",    "place",
                                      "description", "case",   "requirement", "arguments", "serial"};

static void write_row(const Tables *tables, const Event *event, const char *reason)
{
    const Result *result = &event->result;
    const StepRef *step = &result->step;
    Words elapsed = words_decimal((double)result->elapsed / NANOS_PER_MILLI), utc = words_time(event->at);
    const char *cells[G_N_ELEMENTS(COLUMNS)] = {tables->satellite->id,
                                                step->label,
                                                step->round,
                                                ACTION_NAMES[step->action],
                                                step->command,
                                                VERDICT_NAMES[result->verdict],
                                                DELIVERY_NAMES[result->delivery],
                                                reason,
                                                elapsed.text,
                                                utc.text,
                                                step->link,
                                                step->place,
                                                result->description,
                                                step->case_name,
                                                result->requirement,
                                                step->arguments,
                                                tables->facts->satellites[event->satellite].serial};
    csv_out_row(tables->csv, cells, G_N_ELEMENTS(cells));
}

static void write_case(const Tables *tables, const Result *result, const char *reason)
{
    static const char *const ELEMENTS[VERDICT_COUNT] = {
        [VERDICT_FAIL] = "failure",    [VERDICT_ERROR] = "error",      [VERDICT_NOT_RUN] = "skipped",
        [VERDICT_SKIPPED] = "skipped", [VERDICT_UNPROVEN] = "skipped",
    };
    Draft *out = tables->junit;
    Verdict verdict = result->verdict;
    if (tables->left_out_is_error && !verdict_is_clean(verdict))
        verdict = VERDICT_ERROR;
    markup(out, "<testcase classname=\"%s\" name=\"%s %s", tables->satellite->id, result->step.label,
           step_ref_subject(&result->step));
    if (result->step.round)
        markup(out, " (round %s)", result->step.round);
    markup(out, "\" time=\"%.3f\"", (double)result->elapsed / NANOS_PER_SECOND);
    if (verdict == VERDICT_PASS)
        markup(out, "/>\n");
    else if (!ELEMENTS[verdict])
        markup(out, "><system-out>%s: %s</system-out></testcase>\n", VERDICT_NAMES[result->verdict], reason);
    else
        markup(out, "><%s message=\"%s\">%s: %s</%s></testcase>\n", ELEMENTS[verdict], reason,
               VERDICT_NAMES[result->verdict], reason, ELEMENTS[verdict]);
}

static void write_result(void *tables, const Event *event)
{
    g_autofree char *reason = reason_words(event->result.reason);
    write_row(tables, event, reason);
    write_case(tables, &event->result, reason);
}

static void write_measurement(void *csv, const Measurement *measurement)
{
    csv_out_row(csv, measurement->cells, MEASUREMENT_COLUMN_COUNT);
}

static int64_t count_left_out(const int64_t verdicts[VERDICT_COUNT])
{
    return verdicts[VERDICT_NOT_RUN] + verdicts[VERDICT_SKIPPED];
}

static void write_counts(const Tables *tables, const int64_t verdicts[VERDICT_COUNT])
{
    int64_t total = 0, errors = verdicts[VERDICT_ERROR] + (tables->left_out_is_error ? count_left_out(verdicts) : 0);
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        total += verdicts[verdict];
    markup(tables->junit, " tests=\"%" PRId64 "\" failures=\"%" PRId64 "\" errors=\"%" PRId64 "\"", total,
           verdicts[VERDICT_FAIL], errors);
}

/* CI counts only failures and errors. So the steps that such a run left out become errors, or else it gets its own. */
static bool would_look_clean(const Outcome *outcome)
{
    return !outcome_is_clean(outcome) && !outcome->verdicts[VERDICT_FAIL] && !outcome->verdicts[VERDICT_ERROR];
}

static bool needs_own_case(const Outcome *outcome)
{
    return would_look_clean(outcome) && !count_left_out(outcome->verdicts);
}

static void write_own_case(Draft *out, const RunSummary *summary)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    words_append_verdicts(counts, summary->outcome.verdicts);
    markup(out,
           "<testsuite name=\"satrun\" tests=\"1\" failures=\"0\" errors=\"1\" skipped=\"0\">\n"
           "<testcase classname=\"satrun\" name=\"the run as a whole\"><error message=\"%s; %s. %s\"/></testcase>\n"
           "</testsuite>\n",
           counts->str, COUNTED("%s alarm", "%s alarms", summary->outcome.alarms).text, summary->shortfall);
}

static void write_suite(const RunSummary *summary, MeasurementReader *reader, Tables *tables)
{
    const SatelliteSummary *satellite = tables->satellite;
    Words start = words_time(summary->start);
    start.text[sizeof "2027-01-31" - 1] = 'T';
    start.text[sizeof "2027-01-31T14:05:09" - 1] = '\0';
    markup(tables->junit, "<testsuite name=\"%s\" timestamp=\"%s\"", satellite->id, start.text);
    write_counts(tables, satellite->verdicts);
    markup(tables->junit, " skipped=\"%" PRId64 "\">\n",
           satellite->verdicts[VERDICT_UNPROVEN] +
               (tables->left_out_is_error ? 0 : count_left_out(satellite->verdicts)));
    measurement_reader_read(reader, satellite, (EventSink){write_result, tables});
    if (satellite->alarms || !satellite->complete)
        markup(tables->junit, "<system-err>%s%s %s</system-err>\n",
               COUNTED("%s alarm", "%s alarms", satellite->alarms).text,
               satellite->complete ? "." : _(". It did not finish."), satellite->stopped);
    markup(tables->junit, "</testsuite>\n");
}

bool tables_write(RunSummary *summary, const char *folder, GError **error)
{
    g_autofree char *csv_path = g_build_filename(folder, "results.csv", NULL);
    g_autofree char *junit_path = g_build_filename(folder, "junit.xml", NULL);
    g_autoptr(CsvOut) csv = csv_out_create_report(csv_path, error);
    g_autofree char *measurements_path = g_build_filename(folder, "measurements.csv", NULL);
    g_autoptr(CsvOut) measurements = csv ? csv_out_create_report(measurements_path, error) : NULL;
    g_autoptr(Draft) junit = measurements ? draft_create(junit_path, error) : NULL;
    if (!junit)
        return false;
    csv_out_row(csv, COLUMNS, G_N_ELEMENTS(COLUMNS));
    csv_out_row(measurements, MEASUREMENT_COLUMNS, MEASUREMENT_COLUMN_COUNT);
    g_autoptr(MeasurementReader) reader = measurement_reader_new(summary, write_measurement, measurements);
    Outcome counted = summary->outcome;
    counted.verdicts[VERDICT_ERROR] += needs_own_case(&summary->outcome);
    markup(junit, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"satrun %s\" time=\"%.3f\"",
           summary->facts->id, (double)(summary->end - summary->start) / NANOS_PER_SECOND);
    Tables tables = {NULL, csv, junit, would_look_clean(&summary->outcome), summary->facts};
    write_counts(&tables, counted.verdicts);
    markup(junit, ">\n");
    for (tables.satellite = summary->satellites; tables.satellite < summary->satellites + summary->satellite_count;
         tables.satellite++)
        write_suite(summary, reader, &tables);
    if (needs_own_case(&summary->outcome))
        write_own_case(junit, summary);
    markup(junit, "</testsuites>\n");
    return run_summary_check(summary, error) && csv_out_finish(csv, error) && csv_out_finish(measurements, error) &&
           draft_finish(junit, error);
}
