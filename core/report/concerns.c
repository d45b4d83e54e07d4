#include "report/concerns.h"

#include "report/format.h"

#include <inttypes.h>

enum { MOST_CONCERNS = 200, MOST_NAMED = 3 };

typedef struct {
    GString *text;
    int64_t count;
} Names;

static void names_add(Names *names, const char *name)
{
    if (names->count++ < MOST_NAMED)
        g_string_append_printf(names->text, "%s%s", names->text->len ? ", " : "", name);
}

static char *names_end(Names *names)
{
    if (names->count > MOST_NAMED)
        g_string_append_printf(names->text, " and %s more", words_count(names->count - MOST_NAMED).text);
    return g_string_free(names->text, FALSE);
}

/* NULL if the list is full. */
static Concern *add_concern(Concerns *concerns, Mark mark)
{
    if (concerns->total++ >= MOST_CONCERNS)
        return NULL;
    g_array_append_vals(concerns->concerns, &(Concern){.mark = mark}, 1);
    return &g_array_index(concerns->concerns, Concern, concerns->concerns->len - 1);
}

static void describe_step(Concern *concern, RunSummary *summary, const StepSummary *step, Verdict verdict,
                          int64_t count)
{
    Names names = {g_string_new(NULL), 0};
    const AttemptSummary *last = NULL;
    for (size_t i = 0; i < step->attempt_count; i++) {
        const AttemptSummary *attempt = step->attempts[i];
        if (attempt->verdict != verdict || attempt->replaced || (last && last->satellite == attempt->satellite))
            continue;
        if (!last) {
            g_autoptr(GPtrArray) events = run_summary_events(summary, attempt);
            concern->text =
                events->len ? reason_words(((const Event *)events->pdata[events->len - 1])->result.reason) : NULL;
            g_snprintf(concern->anchor, sizeof concern->anchor, "r%" PRId64, run_summary_key(attempt));
        }
        names_add(&names, run_summary_id(summary, attempt->satellite));
        last = attempt;
    }
    if (verdict_is_clean(verdict))
        g_strlcpy(concern->anchor, "steps", sizeof concern->anchor);
    concern->subject = run_summary_step_name(step);
    g_autofree char *who = names_end(&names);
    concern->who = count > names.count ? g_strdup_printf("%s (%s times)", who, words_count(count).text) : g_strdup(who);
}

static void add_steps(Concerns *concerns, RunSummary *summary, Verdict first, Verdict last)
{
    for (guint i = 0; i < summary->steps->len; i++) {
        int64_t verdicts[VERDICT_COUNT] = {0};
        run_summary_count(summary->steps->pdata[i], verdicts);
        for (Verdict verdict = first; verdict <= last; verdict++) {
            Concern *concern = verdicts[verdict] ? add_concern(concerns, verdict) : NULL;
            if (concern)
                describe_step(concern, summary, summary->steps->pdata[i], verdict, verdicts[verdict]);
        }
    }
}

static void add_alarms(Concerns *concerns, const RunSummary *summary, bool red)
{
    const TimelineList *list = &summary->timeline->alarms;
    for (size_t first = 0, count; (count = timeline_same_name(list, first)); first += count) {
        Names names = {g_string_new(NULL), 0};
        const AlarmHistory *example = NULL;
        for (size_t i = first; i < first + count; i++) {
            const AlarmHistory *history = list->all->pdata[i];
            if (red ? history->alarms : !history->alarms && history->warnings) {
                names_add(&names, run_summary_id(summary, history->key.satellite));
                example = example ? example : history;
            }
        }
        g_autofree char *who = names_end(&names);
        /* The `on_fail` of a step repeats its failure, which is listed already. */
        if (!example || example->source == SOURCE_STEP)
            continue;
        Concern *concern = add_concern(concerns, red ? MARK_ALARM : MARK_WARNING);
        if (concern)
            *concern =
                (Concern){concern->mark, g_strdup(example->key.name), g_strdup(who), g_strdup(example->text), "alarms"};
    }
}

static void add_outliers(Concerns *concerns, const RunSummary *summary, const GArray *outliers)
{
    const Outlier *outlier = (const Outlier *)outliers->data;
    for (guint i = 0; i < outliers->len; i++) {
        Concern *concern = add_concern(concerns, MARK_ODD);
        if (concern)
            *concern =
                (Concern){concern->mark, g_strdup(outlier[i].step),
                          g_strdup(run_summary_id(summary, outlier[i].satellite)), g_strdup(outlier[i].text), "odd"};
    }
}

static void concern_clear(void *pointer)
{
    Concern *concern = pointer;
    g_free(concern->subject);
    g_free(concern->who);
    g_free(concern->text);
}

Concerns concerns_gather(RunSummary *summary, const GArray *outliers)
{
    Concerns concerns = {g_array_new(FALSE, FALSE, sizeof(Concern)), 0};
    g_array_set_clear_func(concerns.concerns, concern_clear);
    add_steps(&concerns, summary, VERDICT_FAIL, VERDICT_ERROR);
    add_alarms(&concerns, summary, true);
    add_steps(&concerns, summary, VERDICT_SKIPPED, VERDICT_SKIPPED);
    add_alarms(&concerns, summary, false);
    add_outliers(&concerns, summary, outliers);
    add_steps(&concerns, summary, VERDICT_UNPROVEN, VERDICT_UNPROVEN);
    return concerns;
}

void concerns_clear(Concerns *concerns)
{
    g_array_unref(concerns->concerns);
}

const char *concerns_headline(const RunSummary *summary)
{
    const Outcome *outcome = &summary->outcome;
    if (outcome_is_clean(outcome))
        return outcome->verdicts[VERDICT_PASS] && !outcome->verdicts[VERDICT_UNPROVEN] ? "Passed" : "Nothing failed";
    if (summary->unsafe)
        return "Not safe";
    if (outcome->cut_short && record_is_live(summary->record))
        return "Not finished";
    if (outcome->verdicts[VERDICT_FAIL] || outcome->verdicts[VERDICT_ERROR])
        return "Failed";
    return outcome->alarms ? "Alarm raised" : "Incomplete";
}

char *concerns_counts(const Outcome *outcome)
{
    GString *text = g_string_new(NULL);
    words_append_verdicts(text, outcome->verdicts);
    if (outcome->alarms)
        g_string_append_printf(text, "; %s", words_counted(outcome->alarms, "alarm").text);
    if (outcome->warnings)
        g_string_append_printf(text, "; %s", words_counted(outcome->warnings, "warning").text);
    return g_string_free(text, FALSE);
}
