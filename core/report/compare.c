#include "report/compare.h"

#include "report/concerns.h"
#include "report/format.h"
#include "report/measure.h"

#include <math.h>
#include <string.h>

/* How many times the spread over a step's rounds a value must move. */
#define DEVIATIONS 5

enum { NO_RESULT = -1 };

typedef struct {
    const RunSummary *before, *after;
    int *earlier; /* for each satellite of `after`, its index in `before` or NO_SATELLITE */
    GString *verdicts, *moves;
    int64_t results, measures, changed, moved;
    bool worse;
} Comparison;

/* Returns how many satellites are in both runs. Two runs of one satellite each are compared whatever its id. */
static size_t pair_satellites(Comparison *comparison)
{
    const RunSummary *before = comparison->before, *after = comparison->after;
    size_t count = 0;
    for (const SatelliteSummary *satellite = after->satellites; satellite < after->satellites + after->satellite_count;
         satellite++) {
        int earlier = before->satellite_count == 1 && after->satellite_count == 1
                          ? before->satellites->index
                          : record_find_satellite(before->record, satellite->id);
        bool paired = earlier != NO_SATELLITE && !before->facts->satellites[earlier].left_out;
        comparison->earlier[satellite->index] = paired ? earlier : NO_SATELLITE;
        count += paired;
    }
    return count;
}

/* Steps are known by their label or, lacking one, by what they do, so that a new row shifts nothing. Where several are
 * alike, the first is paired with the first. Returns the keys in the order of the steps. */
static GPtrArray *step_keys(const RunSummary *summary)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < summary->steps->len; i++) {
        const StepSummary *step = summary->steps->pdata[i];
        char *key = g_strjoin("\n", step->named ? step->label : "", ACTION_NAMES[step->action], step->command, NULL);
        int count = GPOINTER_TO_INT(g_hash_table_lookup(seen, key));
        g_ptr_array_add(keys, g_strdup_printf("%s\n%d", key, count));
        g_hash_table_insert(seen, key, GINT_TO_POINTER(count + 1));
    }
    return keys;
}

/* The gravest verdict of the step on each satellite. */
static int *verdicts_of(const RunSummary *summary, const StepSummary *step)
{
    int *verdicts = g_new(int, summary->facts->satellite_count);
    for (size_t i = 0; i < summary->facts->satellite_count; i++)
        verdicts[i] = NO_RESULT;
    for (size_t i = 0; step && i < step->attempt_count; i++) {
        const AttemptSummary *attempt = step->attempts[i];
        int *verdict = &verdicts[attempt->satellite];
        if (!attempt->replaced &&
            (*verdict == NO_RESULT || verdict_gravity(attempt->verdict) > verdict_gravity(*verdict)))
            *verdict = attempt->verdict;
    }
    return verdicts;
}

static const char *verdict_words(int verdict)
{
    return verdict == NO_RESULT ? "no result" : words_verdict(verdict);
}

/* Either step may be NULL. */
static void compare_verdicts(Comparison *comparison, const StepSummary *before, const StepSummary *after,
                             const char *name)
{
    g_autofree int *old = verdicts_of(comparison->before, before);
    g_autofree int *new = verdicts_of(comparison->after, after);
    for (size_t i = 0; i < comparison->after->satellite_count; i++) {
        const SatelliteSummary *satellite = &comparison->after->satellites[i];
        if (comparison->earlier[satellite->index] == NO_SATELLITE)
            continue;
        int was = old[comparison->earlier[satellite->index]], is = new[satellite->index];
        comparison->results += was != NO_RESULT && is != NO_RESULT;
        if (was == is)
            continue;
        comparison->changed++;
        comparison->worse |= is >= VERDICT_FAIL && was < VERDICT_FAIL;
        words_append_line(comparison->verdicts, "  %s, %s: %s -> %s", satellite->id, name, verdict_words(was),
                          verdict_words(is));
    }
}

static char *measure_key(const Measure *measure, int satellite)
{
    return g_strdup_printf("%d %s", satellite, measure_name(measure));
}

static void compare_measures(Comparison *comparison, const StepSummary *before, const StepSummary *after,
                             const char *name)
{
    g_autoptr(GArray) old = measures_of(comparison->before, before);
    g_autoptr(GArray) new = measures_of(comparison->after, after);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < old->len; i++) {
        Measure *was = &g_array_index(old, Measure, i);
        g_hash_table_insert(by_key, measure_key(was, was->satellite), was);
    }
    for (guint i = 0; i < new->len; i++) {
        const Measure *is = &g_array_index(new, Measure, i);
        g_autofree char *key = measure_key(is, comparison->earlier[is->satellite]);
        Measure *was = g_hash_table_lookup(by_key, key);
        if (!was)
            continue;
        comparison->measures++;
        was->noise = fmax(was->noise, is->noise);
        if (!measure_stands_apart(is, was, DEVIATIONS))
            continue;
        comparison->moved++;
        g_autofree char *from = measure_text(was);
        g_autofree char *to = measure_text(is);
        words_append_line(comparison->moves, "  %s, %s: %s %s -> %s", run_summary_id(comparison->after, is->satellite),
                          name, measure_name(is), from, to);
    }
}

static void compare_steps(Comparison *comparison, const StepSummary *before, const StepSummary *after)
{
    g_autofree char *name = run_summary_step_name(after ? after : before);
    compare_verdicts(comparison, before, after, name);
    if (before && after)
        compare_measures(comparison, before, after, name);
}

static void compare_all_steps(Comparison *comparison)
{
    g_autoptr(GPtrArray) old = step_keys(comparison->before);
    g_autoptr(GPtrArray) new = step_keys(comparison->after);
    g_autoptr(GHashTable) unpaired = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < old->len; i++)
        g_hash_table_insert(unpaired, old->pdata[i], comparison->before->steps->pdata[i]);
    for (guint i = 0; i < new->len; i++) {
        compare_steps(comparison, g_hash_table_lookup(unpaired, new->pdata[i]), comparison->after->steps->pdata[i]);
        g_hash_table_remove(unpaired, new->pdata[i]);
    }
    for (guint i = 0; i < old->len; i++) {
        if (g_hash_table_contains(unpaired, old->pdata[i]))
            compare_steps(comparison, comparison->before->steps->pdata[i], NULL);
    }
}

static void describe_run(GString *out, const char *role, const char *folder, const RunSummary *summary, size_t paired)
{
    g_autofree char *counts = concerns_counts(&summary->outcome);
    words_append_line(out, "%-7s %s, %s UTC%s: %s%s", role, folder, words_time(summary->start).text,
                      summary->facts->simulated ? ", simulated" : "", counts, summary->shortfall ? "; cut short" : "");
    if (summary->satellite_count > paired)
        words_append_line(out, "        not compared: %s in this run alone",
                          words_counted(summary->satellite_count - paired, "satellite").text);
}

static RunSummary *read_run(const char *folder, Record **record, GError **error)
{
    *record = record_open(folder, error);
    return *record ? run_summary_read(*record, NO_SATELLITE, error) : NULL;
}

char *compare_runs(const char *before, const char *after, bool *worse, GError **error)
{
    g_autoptr(Record) old_record = NULL;
    g_autoptr(Record) new_record = NULL;
    g_autoptr(RunSummary) old = read_run(before, &old_record, error);
    g_autoptr(RunSummary) new = old ? read_run(after, &new_record, error) : NULL;
    if (!new)
        return NULL;
    g_autofree int *earlier = g_new(int, new->facts->satellite_count);
    g_autoptr(GString) verdicts = g_string_new(NULL);
    g_autoptr(GString) moves = g_string_new(NULL);
    Comparison comparison = {.before = old, .after = new, .earlier = earlier, .verdicts = verdicts, .moves = moves};
    size_t paired = pair_satellites(&comparison);
    compare_all_steps(&comparison);
    if (!comparison.results && !comparison.measures) {
        fail(error, "%s and %s have no %s in common", before, after, paired ? "step" : "satellite");
        return NULL;
    }
    GString *out = g_string_new(NULL);
    describe_run(out, "Before:", before, old, paired);
    describe_run(out, "After:", after, new, paired);
    if (comparison.changed)
        g_string_append_printf(out, "\nVerdicts that changed:\n%s", verdicts->str);
    if (comparison.moved)
        g_string_append_printf(out, "\nNot failed, but moved:\n%s", moves->str);
    g_string_append_printf(out, "\n%s changed. %s of %s values and response times moved.\n",
                           words_counted(comparison.changed, "verdict").text, words_count(comparison.moved).text,
                           words_count(comparison.measures).text);
    *worse = comparison.worse;
    return g_string_free(out, FALSE);
}
