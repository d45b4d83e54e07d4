#include "report/compare.h"

#include "report/compare_texts.h"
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
    double threshold;
    GHashTable *old_texts, *new_texts;
    GString *verdicts, *moves, *texts;
    int64_t results, measures, changed, moved, set_aside, texts_compared, texts_changed;
    bool worse;
} Comparison;

/* Returns how many satellites are in both runs. Two runs of one satellite each are compared whatever its id. */
static size_t pair_satellites(Comparison *comparison)
{
    const RunSummary *before = comparison->before, *after = comparison->after;
    size_t count = 0;
    for (size_t i = 0; i < after->facts->satellite_count; i++)
        comparison->earlier[i] = NO_SATELLITE;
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

static bool is_beyond_threshold(const Comparison *comparison, const Measure *was, const Measure *is)
{
    return fabs(is->value - was->value) > comparison->threshold / 100 * fabs(was->value);
}

static bool has_moved(const Comparison *comparison, const Measure *was, const Measure *is)
{
    if (!is->quantity)
        return measure_stands_apart(is, was, DEVIATIONS);
    return is_beyond_threshold(comparison, was, is) &&
           (comparison->threshold == 0 || measure_differs(is, was, DEVIATIONS));
}

static void compare_measures(Comparison *comparison, const StepSummary *before, const StepSummary *after,
                             const char *name)
{
    g_autoptr(GArray) old = measures_of(comparison->before, before);
    g_autoptr(GArray) new = measures_of(comparison->after, after);
    const GPtrArray *texts = g_hash_table_lookup(comparison->new_texts, after);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < old->len; i++) {
        Measure *was = &g_array_index(old, Measure, i);
        g_hash_table_insert(by_key, measure_key(was, was->satellite), was);
    }
    for (guint i = 0; i < new->len; i++) {
        const Measure *is = &g_array_index(new, Measure, i);
        g_autofree char *key = measure_key(is, comparison->earlier[is->satellite]);
        Measure *was = g_hash_table_lookup(by_key, key);
        if (!was || (is->quantity && seen_text_find(texts, is->satellite, measure_name(is))))
            continue;
        comparison->measures++;
        was->noise = fmax(was->noise, is->noise);
        if (!has_moved(comparison, was, is)) {
            comparison->set_aside += is->quantity && is_beyond_threshold(comparison, was, is);
            continue;
        }
        comparison->moved++;
        g_autofree char *from = measure_text(was);
        g_autofree char *to = measure_text(is);
        Words share = is->quantity && was->value != 0
                          ? words_format(" (%+.3g%%)", 100 * (is->value - was->value) / fabs(was->value))
                          : (Words){0};
        words_append_line(comparison->moves, "  %s, %s: %s %s -> %s%s",
                          run_summary_id(comparison->after, is->satellite), name, measure_name(is), from, to,
                          share.text);
    }
}

static void compare_text(Comparison *comparison, int satellite, const char *what, const char *was, const char *is)
{
    comparison->texts_compared++;
    if (g_str_equal(was, is))
        return;
    comparison->texts_changed++;
    words_append_line(comparison->texts, "  %s, %s %s -> %s", run_summary_id(comparison->after, satellite), what, was,
                      is);
}

static void compare_texts(Comparison *comparison, const StepSummary *before, const StepSummary *after, const char *name)
{
    const GPtrArray *old = g_hash_table_lookup(comparison->old_texts, before);
    const GPtrArray *new = g_hash_table_lookup(comparison->new_texts, after);
    for (guint i = 0; new &&i < new->len; i++) {
        const SeenText *is = new->pdata[i],
                       *was = seen_text_find(old, comparison->earlier[is->satellite], is->parameter);
        g_autofree char *what = g_strdup_printf("%s: %s", name, is->parameter);
        if (was)
            compare_text(comparison, is->satellite, what, was->text, is->text);
    }
}

/* Those of the campaign, which equipment has too. */
static void compare_serials(Comparison *comparison)
{
    const RunFacts *old = comparison->before->facts, *new = comparison->after->facts;
    for (int i = 0; i < (int)new->satellite_count; i++) {
        int earlier = new->satellites[i].equipment
                          ? record_find_satellite(comparison->before->record, new->satellites[i].id)
                          : comparison->earlier[i];
        if (earlier != NO_SATELLITE && old->satellites[earlier].serial && new->satellites[i].serial)
            compare_text(comparison, i, "serial", old->satellites[earlier].serial, new->satellites[i].serial);
    }
}

static void compare_steps(Comparison *comparison, const StepSummary *before, const StepSummary *after)
{
    g_autofree char *name = run_summary_step_name(after ? after : before);
    compare_verdicts(comparison, before, after, name);
    if (!before || !after)
        return;
    compare_measures(comparison, before, after, name);
    compare_texts(comparison, before, after, name);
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

static void write_findings(GString *out, const Comparison *comparison)
{
    if (comparison->changed)
        g_string_append_printf(out, "\nVerdicts that changed:\n%s", comparison->verdicts->str);
    if (comparison->texts_changed)
        g_string_append_printf(out, "\nTexts that changed:\n%s", comparison->texts->str);
    if (comparison->moved)
        g_string_append_printf(out, "\nNot failed, but moved:\n%s", comparison->moves->str);
    g_string_append_printf(out,
                           "\n%s changed. %s of %s values and response times moved (threshold %s%%). %s changed.\n",
                           words_counted(comparison->changed, "verdict").text, words_count(comparison->moved).text,
                           words_count(comparison->measures).text, words_number(comparison->threshold).text,
                           words_counted(comparison->texts_changed, "text").text);
    if (comparison->set_aside)
        g_string_append_printf(
            out, "Beyond the threshold, but possibly noise: %s. '--threshold 0' lists every difference.\n",
            words_counted(comparison->set_aside, "value").text);
}

static RunSummary *read_run(const char *folder, Record **record, GError **error)
{
    *record = record_open(folder, error);
    return *record ? run_summary_read(*record, NO_SATELLITE, error) : NULL;
}

char *compare_runs(const char *before, const char *after, double threshold, bool *worse, GError **error)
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
    g_autoptr(GString) texts = g_string_new(NULL);
    g_autoptr(GHashTable) old_texts = seen_texts_read(old);
    g_autoptr(GHashTable) new_texts = seen_texts_read(new);
    if (!run_summary_check(old, error) || !run_summary_check(new, error))
        return NULL;
    Comparison comparison = {old, new, earlier, threshold, old_texts, new_texts, verdicts, moves, .texts = texts};
    size_t paired = pair_satellites(&comparison);
    compare_serials(&comparison);
    compare_all_steps(&comparison);
    if (!comparison.results && !comparison.measures && !comparison.texts_compared) {
        fail(error, "%s and %s have no %s in common", before, after, paired ? "step" : "satellite");
        return NULL;
    }
    GString *out = g_string_new(NULL);
    describe_run(out, "Before:", before, old, paired);
    describe_run(out, "After:", after, new, paired);
    write_findings(out, &comparison);
    *worse = comparison.worse;
    return g_string_free(out, FALSE);
}
