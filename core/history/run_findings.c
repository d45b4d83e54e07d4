#include "history/run_findings.h"

#include "history/margin.h"
#include "history/procedure_steps.h"
#include "record/progress.h"
#include "report/page.h"
#include "report/review_file.h"

/* Of one step and parameter. Any further ones are taken together. */
enum { MOST_CRITERIA = 100 };

typedef struct {
    RunSummary *summary;
    const GArray *review;
    MeasurementVisitor visit;
    void *context;
    const SatelliteSummary *satellite;
    UnitFindings unit;
    guint next_attempt;
    GPtrArray *unplaced;  /* the values that wait for their result's sequence number */
    GHashTable *criteria; /* for each step and parameter of this satellite, a list of what was wanted of it */
    ProcedureSteps *steps;
} Reading;

static const char *keep(const Reading *reading, const char *text)
{
    return g_string_chunk_insert_const(reading->summary->texts, text ? text : "");
}

static bool has_label(const char *label, const char *place)
{
    return label && g_strcmp0(label, place) != 0;
}

static const char *step_name(const Reading *reading, const char *label, const char *place)
{
    return has_label(label, place) ? label : procedure_steps_name(reading->steps, place);
}

/* The caller frees it. */
static char *failing_step(const Reading *reading, const StepRef *step)
{
    const char *name = step_name(reading, step->label, step->place);
    return has_label(step->label, step->place) || !*name
               ? g_strstrip(g_strjoin(" ", name, step_ref_subject(step), NULL))
               : g_strdup(name);
}

static double number_of(const char *cell)
{
    if (!cell || !*cell)
        return NAN;
    char *end;
    double number = g_ascii_strtod(cell, &end);
    return isfinite(number) && !*end ? number : NAN;
}

/* Counts from 1. A sweep wants other values in each round, which have nothing to do with each other. Criteria go by
 * their order and not their limits, so that a measurement stays the same one when its limits change. */
static guint criterion_number(const Reading *reading, const char *name, const Finding *finding)
{
    GPtrArray *known = g_hash_table_lookup(reading->criteria, name);
    if (!known)
        g_hash_table_insert(reading->criteria, g_strdup(name), known = g_ptr_array_new_with_free_func(g_free));
    const char *wanted = finding && finding->wanted.causes ? finding->wanted.causes : "";
    guint index = known->len;
    if (!g_ptr_array_find_with_equal_func(known, wanted, g_str_equal, &index) && index < MOST_CRITERIA)
        g_ptr_array_add(known, g_strdup(wanted));
    return index + 1;
}

/* The caller frees it. A called file's step may stand in several cases. */
static char *measured_step(const Reading *reading, const Measurement *measurement)
{
    const char *const *cells = measurement->cells;
    const char *step = step_name(reading, cells[MEASUREMENT_STEP], cells[MEASUREMENT_PLACE]);
    g_autofree char *in_case = g_strjoin(": ", cells[MEASUREMENT_CASE] ? cells[MEASUREMENT_CASE] : step,
                                         cells[MEASUREMENT_CASE] ? step : NULL, NULL);
    g_autofree char *name = g_strjoin("\n", in_case, cells[MEASUREMENT_PARAMETER], NULL);
    guint number = criterion_number(reading, name, measurement->finding);
    return number > 1 ? g_strdup_printf("%s #%u", in_case, number) : g_steal_pointer(&in_case);
}

/* Labels and exact values have none. */
static bool has_drift(const Measurement *measurement, const ValueFinding *found)
{
    return !isnan(found->value) && !(measurement->finding && isnan(margin_of(found->value, found->low, found->high)));
}

static void take_measurement(void *data, const Measurement *measurement)
{
    Reading *reading = data;
    const char *const *cells = measurement->cells;
    if (reading->visit)
        reading->visit(reading->context, measurement);
    g_autofree char *step = measured_step(reading, measurement);
    ValueFinding found = {keep(reading, step),
                          keep(reading, cells[MEASUREMENT_PARAMETER]),
                          keep(reading, cells[MEASUREMENT_UNIT]),
                          number_of(cells[MEASUREMENT_VALUE]),
                          number_of(cells[MEASUREMENT_LOW]),
                          .high = number_of(cells[MEASUREMENT_HIGH])};
    if (measurement->finding && measurement->finding->by_change) {
        g_autofree char *unit = g_strconcat("Δ ", found.unit, NULL);
        found.unit = keep(reading, g_strchomp(unit));
        found.value -= measurement->finding->baseline_value;
        found.low -= measurement->finding->baseline_value;
        found.high -= measurement->finding->baseline_value;
    }
    if (!has_drift(measurement, &found))
        return;
    g_autofree char *name = g_strjoin("\n", found.step, found.parameter, found.unit, NULL);
    ValueFinding *kept = g_hash_table_lookup(reading->unit.values, name);
    if (!kept)
        g_hash_table_insert(reading->unit.values, g_steal_pointer(&name), kept = g_new(ValueFinding, 1));
    else if (margin_of(found.value, found.low, found.high) > margin_of(kept->value, kept->low, kept->high))
        return;
    *kept = found;
    if (measurement->finding)
        g_ptr_array_add(reading->unplaced, kept);
}

/* A real failure takes the place of a pass at a later attempt. */
static const FailureFinding *note_failure(Reading *reading, const Result *result, int64_t sequence, const char *verdict)
{
    g_autofree char *step = failing_step(reading, &result->step);
    g_autofree char *name = g_strconcat(step, "\n", result->step.place, NULL);
    FailureFinding *failure = g_hash_table_lookup(reading->unit.failures, name);
    if (!failure || (g_str_equal(failure->verdict, RETRIED) && verdict_is_failure(result->verdict))) {
        FailureFinding first = {sequence, keep(reading, step), verdict, .reason = keep(reading, result->reason.causes)};
        g_hash_table_insert(reading->unit.failures, g_steal_pointer(&name), failure = g_memdup2(&first, sizeof first));
    }
    failure->times += verdict_is_failure(result->verdict);
    return failure;
}

static RequirementStatus status_of(Reading *reading, const Result *result, int64_t sequence)
{
    if (!verdict_is_failure(result->verdict))
        return result->verdict == VERDICT_PASS       ? REQUIREMENT_VERIFIED
               : result->verdict == VERDICT_UNJUDGED ? REQUIREMENT_UNJUDGED
                                                     : REQUIREMENT_OPEN;
    const FailureFinding *failure = note_failure(reading, result, sequence, VERDICT_NAMES[result->verdict]);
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
        requirement = g_memdup2(&(RequirementFinding){reading->summary->start, table_new(g_free)}, sizeof *requirement);
        g_hash_table_insert(reading->unit.requirements, g_strdup(name), requirement);
    }
    if (event->result.verdict == VERDICT_FAIL)
        requirement->at = MAX(requirement->at, event->at);
    const char *case_name = event->result.step.case_name ? event->result.step.case_name : "";
    const CaseFinding *known = g_hash_table_lookup(requirement->cases, case_name);
    if (!known || finding.status > known->status)
        g_hash_table_insert(requirement->cases, g_strdup(case_name), g_memdup2(&finding, sizeof finding));
}

static void pass_case(void *name, G_GNUC_UNUSED void *unused, void *cases)
{
    g_hash_table_insert(cases, g_strdup(name), GINT_TO_POINTER(true));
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
    /* Format 1 names a case only in its results. */
    if (event->result.step.case_name)
        pass_case((char *)event->result.step.case_name, NULL, reading->unit.cases);
    for (guint i = 0; i < reading->unplaced->len; i++)
        ((ValueFinding *)reading->unplaced->pdata[i])->sequence = sequence;
    g_ptr_array_set_size(reading->unplaced, 0);

    if (event->result.verdict == VERDICT_FAIL)
        reading->unit.at = event->at;
    if (attempt_is_retried(attempt))
        note_failure(reading, &event->result, run_summary_key(attempt), RETRIED);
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

static void conclude(Reading *reading, int64_t shared_alarms, GHashTable *to_repeat, bool trusted)
{
    const SatelliteSummary *satellite = reading->satellite;
    Outcome own = {.alarms = satellite->alarms + shared_alarms, .cut_short = !satellite->complete || !trusted};
    memcpy(own.verdicts, satellite->verdicts, sizeof own.verdicts);
    reading->unit.outcome = !outcome_is_clean(&own) ? "failed" : satellite->retried ? RETRIED : "passed";
    if (!outcome_is_clean(&own))
        fail_cases(reading->unit.cases, reading->unit.is_listed && !shared_alarms ? to_repeat : NULL);
    if (own.alarms) {
        FailureFinding alarms = {-1 - satellite->index, ALARMS_STEP, "alarm", "", .times = own.alarms};
        g_hash_table_insert(reading->unit.failures, g_strdup(""), g_memdup2(&alarms, sizeof alarms));
    }
    if (!reading->unit.is_listed)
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

/* Two satellites with one serial are parts of one unit, so the worse of them decides. */
static GHashTable *requirements_of(GHashTable *by_serial, const char *serial)
{
    if (!g_hash_table_contains(by_serial, serial))
        g_hash_table_insert(by_serial, g_strdup(serial), table_new(requirement_free));
    return g_hash_table_ref(g_hash_table_lookup(by_serial, serial));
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
    g_autoptr(GHashTable) criteria = table_new((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_serial = table_new((GDestroyNotify)g_hash_table_unref);
    g_autoptr(ProcedureSteps) steps = procedure_steps_new(summary->record);
    Reading reading = {
        summary, review, trusted ? visit : NULL, context, .unplaced = unplaced, .criteria = criteria, .steps = steps};
    g_autoptr(MeasurementReader) reader = measurement_reader_new(summary, take_measurement, &reading);
    int64_t shared_alarms = run_summary_shared_alarms(summary);
    for (size_t i = 0; i < summary->satellite_count; i++) {
        const SatelliteSummary *satellite = reading.satellite = &summary->satellites[i];
        const char *serial = summary->facts->satellites[satellite->index].serial;
        const SatelliteProgress *reached = &progress->satellites[satellite->index];
        serial = serial ? serial : satellite->id;
        reading.unit =
            (UnitFindings){satellite->id,
                           serial,
                           .at = summary->start,
                           .is_listed = trusted && (satellite->complete || (progress->ended && reached->finished)),
                           .cases = table_new(NULL),
                           .requirements = requirements_of(by_serial, serial),
                           .failures = table_new(g_free),
                           .values = table_new(g_free)};
        reading.next_attempt = 0;
        g_hash_table_remove_all(criteria);
        measurement_reader_read(reader, satellite, (EventSink){take_result, &reading});
        g_hash_table_foreach(reached->cases, pass_case, reading.unit.cases);
        conclude(&reading, shared_alarms, reached->cases_to_repeat, trusted);
        g_array_append_val(units, reading.unit);
    }
    return run_summary_check(summary, error) ? g_steal_pointer(&units) : NULL;
}
