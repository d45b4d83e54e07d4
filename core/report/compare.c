#include "report/compare.h"

#include "report/compare_moves.h"
#include "report/compare_texts.h"
#include "report/concerns.h"
#include "report/format.h"

#include <math.h>
#include <string.h>

enum { NO_RESULT = -1, MOST_DOUBTFUL = 20 };

typedef struct {
    const RunSummary *before, *after;
    int *earlier; /* for each satellite of `after`, its index in `before` or NO_SATELLITE */
    double threshold;
    GHashTable *old_texts, *new_texts;
    GString *verdicts, *moves, *doubtful, *texts, *alarms;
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

/* A pass at a later attempt is less than a pass. */
static int gravity_of(Mark mark)
{
    return mark == NO_RESULT      ? 0
           : mark == MARK_RETRIED ? 2 * verdict_gravity(VERDICT_PASS) + 1
                                  : 2 * verdict_gravity(mark);
}

static bool is_unclean(Mark mark)
{
    return mark != NO_RESULT && mark != MARK_RETRIED && !verdict_is_clean(mark);
}

/* The gravest mark of the step on each satellite. */
static int *verdicts_of(const RunSummary *summary, const StepSummary *step)
{
    int *verdicts = g_new(int, summary->facts->satellite_count);
    for (size_t i = 0; i < summary->facts->satellite_count; i++)
        verdicts[i] = NO_RESULT;
    for (size_t i = 0; step && i < step->attempt_count; i++) {
        const AttemptSummary *attempt = step->attempts[i];
        int *verdict = &verdicts[attempt->satellite];
        Mark mark =
            attempt_is_retried(attempt) && attempt->verdict == VERDICT_PASS ? MARK_RETRIED : (Mark)attempt->verdict;
        if (!attempt->replaced && gravity_of(mark) > gravity_of(*verdict))
            *verdict = mark;
    }
    return verdicts;
}

static const char *verdict_words(int verdict)
{
    return verdict == NO_RESULT      ? _("no result")
           : verdict == MARK_RETRIED ? _("pass, but only at a later attempt")
                                     : words_verdict(verdict);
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
        /* A run that was killed has no result for what it did not reach. */
        bool lost = is == NO_RESULT && comparison->after->shortfall;
        comparison->worse |= (is_unclean(is) || lost) && !is_unclean(was);
        words_append_line(comparison->verdicts, "  %s, %s: %s -> %s", satellite->id, name, verdict_words(was),
                          verdict_words(is));
    }
}

static void append_move(GString *out, const Comparison *comparison, const char *name, const Move *move)
{
    const Measure *was = &move->was, *is = &move->is;
    g_autofree char *from = measure_text(was), *to = measure_text(is);
    Words share = is->quantity && was->value != 0
                      ? words_format(" (%+.3g%%)", 100 * (is->value - was->value) / fabs(was->value))
                      : (Words){0};
    g_autofree char *line = g_strdup_printf("  %s, %s: %s %s -> %s%s", run_summary_id(comparison->after, is->satellite),
                                            name, measure_name(is), from, to, share.text);
    if (move->rounds_moved)
        words_append_line(out, _("%s; it moved in %s of %s rounds"), line, words_count(move->rounds_moved).text,
                          words_count(move->rounds).text);
    else
        words_append_line(out, "%s", line);
}

static void compare_measures(Comparison *comparison, const StepSummary *before, const StepSummary *after,
                             const char *name)
{
    g_autoptr(GArray) old = measures_of_rounds(comparison->before, before);
    g_autoptr(GArray) new = measures_of_rounds(comparison->after, after);
    g_autoptr(GArray) moves = moves_between(old, new, comparison->earlier, comparison->threshold);
    const GPtrArray *texts = g_hash_table_lookup(comparison->new_texts, after);
    for (guint i = 0; i < moves->len; i++) {
        const Move *move = &g_array_index(moves, Move, i);
        if (move->is.quantity && seen_text_find(texts, move->is.satellite, measure_name(&move->is)))
            continue;
        comparison->measures++;
        comparison->moved += move->kind == MOVE_CERTAIN;
        if (move->kind == MOVE_CERTAIN)
            append_move(comparison->moves, comparison, name, move);
        else if (move->kind == MOVE_DOUBTFUL && comparison->set_aside++ < MOST_DOUBTFUL)
            append_move(comparison->doubtful, comparison, name, move);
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
            compare_text(comparison, i, _("serial"), old->satellites[earlier].serial, new->satellites[i].serial);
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

static int64_t alarms_of(const RunSummary *summary, int index)
{
    for (size_t i = 0; i < summary->satellite_count; i++)
        if (summary->satellites[i].index == index)
            return summary->satellites[i].alarms;
    return 0;
}

static void compare_alarm_counts(Comparison *comparison, const char *whose, int64_t was, int64_t is)
{
    if (was || !is)
        return;
    comparison->worse = true;
    words_append_line(comparison->alarms, "  %s: %s", whose, words_count(is).text);
}

/* An alarm fails a run in which no verdict has changed. */
static void compare_alarms(Comparison *comparison)
{
    const RunSummary *before = comparison->before, *after = comparison->after;
    for (const SatelliteSummary *one = after->satellites; one < after->satellites + after->satellite_count; one++)
        if (comparison->earlier[one->index] != NO_SATELLITE)
            compare_alarm_counts(comparison, one->id, alarms_of(before, comparison->earlier[one->index]), one->alarms);
    compare_alarm_counts(comparison, _("equipment and the run itself"), run_summary_shared_alarms(before),
                         run_summary_shared_alarms(after));
}

static void describe_run(GString *out, const char *role, const char *folder, const RunSummary *summary, size_t paired)
{
    g_autofree char *counts = concerns_counts(&summary->outcome);
    words_append_line(out, "%-7s %s, %s UTC%s: %s%s", role, folder, words_time(summary->start).text,
                      summary->facts->simulated ? _(", simulated") : "", counts,
                      summary->shortfall ? _("; cut short") : "");
    if (summary->satellite_count > paired)
        words_append_line(out, _("        not compared: %s in this run alone"),
                          words_satellites(summary->satellite_count - paired).text);
}

static void write_list(GString *out, const char *title, const GString *lines)
{
    if (lines->len)
        g_string_append_printf(out, "\n%s\n%s", title, lines->str);
}

static void write_findings(GString *out, const Comparison *comparison)
{
    write_list(out, _("Verdicts that changed:"), comparison->verdicts);
    write_list(out, _("Alarms where there were none:"), comparison->alarms);
    write_list(out, _("Texts that changed:"), comparison->texts);
    write_list(out, _("Not failed, but moved:"), comparison->moves);
    write_list(out, _("Beyond the threshold, but possibly noise:"), comparison->doubtful);
    if (comparison->set_aside > MOST_DOUBTFUL)
        words_append_line(out, _("  and %s more; '--threshold 0' lists every difference"),
                          words_count(comparison->set_aside - MOST_DOUBTFUL).text);
    g_string_append_c(out, '\n');
    g_string_append(out, COUNTED("%s verdict changed. ", "%s verdicts changed. ", comparison->changed).text);
    g_string_append_printf(out, _("%s of %s values and response times moved (threshold %s%%). "),
                           words_count(comparison->moved).text, words_count(comparison->measures).text,
                           words_number(comparison->threshold).text);
    words_append_line(out, "%s", COUNTED("%s text changed.", "%s texts changed.", comparison->texts_changed).text);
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
    g_autoptr(GString) doubtful = g_string_new(NULL);
    g_autoptr(GString) texts = g_string_new(NULL);
    g_autoptr(GString) alarms = g_string_new(NULL);
    g_autoptr(GHashTable) old_texts = seen_texts_read(old);
    g_autoptr(GHashTable) new_texts = seen_texts_read(new);
    if (!run_summary_check(old, error) || !run_summary_check(new, error))
        return NULL;
    Comparison comparison = {old,      new,   earlier,  threshold, old_texts,       new_texts,
                             verdicts, moves, doubtful, texts,     .alarms = alarms};
    size_t paired = pair_satellites(&comparison);
    compare_serials(&comparison);
    compare_all_steps(&comparison);
    compare_alarms(&comparison);
    if (!comparison.results && !comparison.measures && !comparison.texts_compared) {
        if (paired)
            fail(error, "%s and %s have no step in common", before, after);
        else
            fail(error, "%s and %s have no satellite in common", before, after);
        return NULL;
    }
    GString *out = g_string_new(NULL);
    describe_run(out, _("Before:"), before, old, paired);
    describe_run(out, _("After:"), after, new, paired);
    write_findings(out, &comparison);
    *worse = comparison.worse;
    return g_string_free(out, FALSE);
}
