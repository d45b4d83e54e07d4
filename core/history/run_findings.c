#include "history/run_findings.h"

#include "history/margin.h"
#include "record/progress.h"
#include "report/page.h"
#include "report/review_file.h"

/* Limits are written with fewer digits than they were judged with. */
#define ROUNDING 1e-6

typedef struct {
    RunSummary *summary;
    const GArray *review;
    MeasurementVisitor visit;
    void *context;
    const SatelliteSummary *satellite;
    UnitFindings unit;
    guint next_attempt;
    GPtrArray *unplaced; /* the values that wait for their result's sequence number */
} Reading;

static const char *keep(const Reading *reading, const char *text)
{
    return g_string_chunk_insert_const(reading->summary->texts, text ? text : "");
}

/* A step without a label goes by its place, whose folder depends on where the run was started. */
static const char *step_name(const char *label, const char *place)
{
    const char *slash = label && g_strcmp0(label, place) == 0 ? strrchr(label, '/') : NULL;
    return slash ? slash + 1 : label ? label : "";
}

static double number_of(const char *cell)
{
    if (!cell || !*cell)
        return NAN;
    char *end;
    double number = g_ascii_strtod(cell, &end);
    return isfinite(number) && !*end ? number : NAN;
}

static void take_measurement(void *data, const Measurement *measurement)
{
    Reading *reading = data;
    const char *const *cells = measurement->cells;
    if (reading->visit)
        reading->visit(reading->context, measurement);
    ValueFinding found = {keep(reading, step_name(cells[MEASUREMENT_STEP], cells[MEASUREMENT_PLACE])),
                          keep(reading, cells[MEASUREMENT_PARAMETER]),
                          keep(reading, cells[MEASUREMENT_UNIT]),
                          number_of(cells[MEASUREMENT_VALUE]),
                          number_of(cells[MEASUREMENT_LOW]),
                          .high = number_of(cells[MEASUREMENT_HIGH])};
    double margin = margin_of(found.value, found.low, found.high);
    bool is_recorded = !cells[MEASUREMENT_STEP_VERDICT];
    /* The range of `ne` with a tolerance is where a value must not be, so it gives no margin. */
    if (g_str_equal(cells[MEASUREMENT_VERDICT], VERDICT_NAMES[margin < 0 ? VERDICT_PASS : VERDICT_FAIL]) &&
        fabs(margin) > ROUNDING * fabs(found.value))
        return;
    /* Labels, counters and exact values have no drift to show. */
    if (isnan(found.value) || (isnan(margin) && !is_recorded))
        return;
    g_autofree char *name = g_strjoin("\n", found.step, found.parameter, found.unit, NULL);
    ValueFinding *kept = g_hash_table_lookup(reading->unit.values, name);
    if (!kept)
        g_hash_table_insert(reading->unit.values, g_steal_pointer(&name), kept = g_new(ValueFinding, 1));
    else if (isnan(margin) ? !isnan(margin_of(kept->value, kept->low, kept->high))
                           : margin > margin_of(kept->value, kept->low, kept->high))
        return;
    *kept = found;
    if (!is_recorded)
        g_ptr_array_add(reading->unplaced, kept);
}

static const FailureFinding *note_failure(Reading *reading, const Result *result, int64_t sequence)
{
    g_autofree char *step =
        g_strjoin(" ", step_name(result->step.label, result->step.place), step_ref_subject(&result->step), NULL);
    g_autofree char *name = g_strconcat(step, "\n", result->step.place, NULL);
    FailureFinding *failure = g_hash_table_lookup(reading->unit.failures, name);
    if (!failure) {

        FailureFinding first = {sequence, keep(reading, g_strstrip(step)), VERDICT_NAMES[result->verdict],
                                .reason = keep(reading, result->reason.causes)};
        g_hash_table_insert(reading->unit.failures, g_steal_pointer(&name), failure = g_memdup2(&first, sizeof first));
    }
    failure->times++;
    return failure;
}

static RequirementStatus status_of(Reading *reading, const Result *result, int64_t sequence)
{
    if (!verdict_is_failure(result->verdict))
        return result->verdict == VERDICT_PASS       ? REQUIREMENT_VERIFIED
               : result->verdict == VERDICT_UNJUDGED ? REQUIREMENT_UNJUDGED
                                                     : REQUIREMENT_OPEN;
    const FailureFinding *failure = note_failure(reading, result, sequence);
    const char *digest = record_digest(reading->summary->record);
    const ReviewEntry *entry = digest ? review_disposition(reading->review, failure->sequence, digest) : NULL;
    return entry && entry->decision == DECISION_WAIVED ? REQUIREMENT_WAIVED : REQUIREMENT_FAILED;
}

static GHashTable *table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

static void requirement_free(void *requirement)
{
    g_hash_table_unref(((RequirementFinding *)requirement)->cases);
    g_free(requirement);
}

static void note_requirement(const Reading *reading, const char *name, const Event *event, CaseFinding finding)
{
    RequirementFinding *requirement = g_hash_table_lookup(reading->unit.requirements, name);
    if (!requirement) {
        requirement = g_memdup2(&(RequirementFinding){.cases = table_new(g_free)}, sizeof *requirement);
        g_hash_table_insert(reading->unit.requirements, g_strdup(name), requirement);
    }
    requirement->at = event->at;
    const char *case_name = event->result.step.case_name ? event->result.step.case_name : "";
    const CaseFinding *known = g_hash_table_lookup(requirement->cases, case_name);
    if (!known || finding.status > known->status)
        g_hash_table_insert(requirement->cases, g_strdup(case_name), g_memdup2(&finding, sizeof finding));
}

/* Results come in the order of the satellite's attempts. */
static void take_result(void *data, const Event *event)
{
    Reading *reading = data;
    const AttemptSummary *attempt;
    do
        attempt = &g_array_index(reading->satellite->attempts, AttemptSummary, reading->next_attempt++);
    while (attempt->replaced);
    int64_t sequence =
        page_always_shows(reading->summary, attempt) ? run_summary_key(attempt) : -1 - (int64_t)attempt->step->index;
    if (event->result.step.case_name)
        g_hash_table_insert(reading->unit.cases, g_strdup(event->result.step.case_name), GINT_TO_POINTER(true));
    for (guint i = 0; i < reading->unplaced->len; i++)
        ((ValueFinding *)reading->unplaced->pdata[i])->sequence = sequence;
    g_ptr_array_set_size(reading->unplaced, 0);

    RequirementStatus status = status_of(reading, &event->result, run_summary_key(attempt));
    g_auto(GStrv) names = g_strsplit(event->result.requirement ? event->result.requirement : "", "|", -1);
    for (char **name = names; *name; name++)
        note_requirement(reading, *name, event, (CaseFinding){status, sequence});
}

static void leave_open(G_GNUC_UNUSED void *name, void *requirement, G_GNUC_UNUSED void *unused)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, ((RequirementFinding *)requirement)->cases);
    for (CaseFinding *found; g_hash_table_iter_next(&each, NULL, (void **)&found);)
        found->status = MAX(found->status, REQUIREMENT_OPEN);
}

static int64_t alarms_of_the_run(const RunSummary *summary)
{
    int64_t count = summary->outcome.alarms;
    for (size_t i = 0; i < summary->satellite_count; i++)
        count -= summary->satellites[i].alarms;
    return count;
}

/* `to_repeat` has the cases that `--failed` would run. It is NULL if those would not cover all that went wrong. */
static void fail_cases(GHashTable *cases, GHashTable *to_repeat)
{
    if (!to_repeat || !g_hash_table_size(to_repeat)) {
        g_hash_table_remove_all(cases);
        g_hash_table_insert(cases, g_strdup(""), NULL);
        return;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, to_repeat);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        g_hash_table_insert(cases, g_strdup(name), NULL);
}

/* `finished` says that it has a result for each row, even those that a stop left out. */
static void conclude(Reading *reading, int64_t shared_alarms, GHashTable *to_repeat, bool finished, bool trusted)
{
    const SatelliteSummary *satellite = reading->satellite;
    Outcome own = {.alarms = satellite->alarms + shared_alarms, .cut_short = !satellite->complete || !trusted};
    memcpy(own.verdicts, satellite->verdicts, sizeof own.verdicts);
    reading->unit.outcome = !outcome_is_clean(&own) ? "failed" : satellite->retried ? "retried" : "passed";
    if (!outcome_is_clean(&own))
        fail_cases(reading->unit.cases, finished && trusted && !shared_alarms ? to_repeat : NULL);
    if (own.alarms) {
        FailureFinding alarms = {-1 - satellite->index, ALARMS_STEP, "alarm", "", own.alarms};
        g_hash_table_insert(reading->unit.failures, g_strdup(""), g_memdup2(&alarms, sizeof alarms));
    }
    if (!finished || !trusted)
        g_hash_table_foreach(reading->unit.requirements, leave_open, NULL);
    if (!trusted)
        g_hash_table_remove_all(reading->unit.values);
}

static void unit_clear(void *data)
{
    UnitFindings *unit = data;
    g_hash_table_unref(unit->requirements);
    g_hash_table_unref(unit->cases);
    g_hash_table_unref(unit->failures);
    g_hash_table_unref(unit->values);
}

GArray *run_findings_read(RunSummary *summary, const GArray *review, bool trusted, MeasurementVisitor visit,
                          void *context, GError **error)
{
    g_autoptr(RunProgress) progress = run_progress_read(summary->record, error);
    if (!progress)
        return NULL;
    g_autoptr(GArray) units = g_array_new(false, false, sizeof(UnitFindings));
    g_array_set_clear_func(units, unit_clear);
    g_autoptr(GPtrArray) unplaced = g_ptr_array_new();
    Reading reading = {summary, review, trusted ? visit : NULL, context, .unplaced = unplaced};
    g_autoptr(MeasurementReader) reader = measurement_reader_new(summary, take_measurement, &reading);
    int64_t shared_alarms = alarms_of_the_run(summary);
    for (size_t i = 0; i < summary->satellite_count; i++) {
        const SatelliteSummary *satellite = reading.satellite = &summary->satellites[i];
        const char *serial = summary->facts->satellites[satellite->index].serial;
        reading.unit = (UnitFindings){satellite->id,
                                      serial ? serial : satellite->id,
                                      .cases = table_new(NULL),
                                      .requirements = table_new(requirement_free),
                                      .failures = table_new(g_free),
                                      .values = table_new(g_free)};
        reading.next_attempt = 0;
        measurement_reader_read(reader, satellite, (EventSink){take_result, &reading});
        conclude(&reading, shared_alarms, progress->satellites[satellite->index].cases_to_repeat,
                 satellite->complete || (progress->ended && progress->satellites[satellite->index].finished), trusted);
        g_array_append_val(units, reading.unit);
    }
    return run_summary_check(summary, error) ? g_steal_pointer(&units) : NULL;
}
