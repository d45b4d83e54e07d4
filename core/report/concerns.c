#include "report/concerns.h"

#include "report/format.h"

#include <inttypes.h>

enum { MOST_HINTS = 200 };

typedef struct {
    Concerns concerns;
    RunSummary *summary;
    GHashTable *by_text; /* the present subject's concerns, as their index and 1 */
    int64_t hints;
} Gathering;

/* It takes over the concern's texts. */
static void add(Gathering *gathering, Concern concern, int satellite)
{
    GArray *all = gathering->concerns.concerns;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(gathering->by_text, concern.text));
    if (number) {
        g_free(concern.subject);
        g_free(concern.text);
    } else {
        concern.who = g_ptr_array_new();
        number = g_array_append_val(all, concern)->len;
        g_hash_table_insert(gathering->by_text, concern.text, GUINT_TO_POINTER(number));
    }
    if (satellite != NO_SATELLITE)
        g_ptr_array_add(g_array_index(all, Concern, number - 1).who,
                        (char *)run_summary_id(gathering->summary, satellite));
}

static void begin_subject(Gathering *gathering)
{
    g_hash_table_remove_all(gathering->by_text);
}

static bool has_room_for_hint(Gathering *gathering)
{
    gathering->concerns.left_out += gathering->hints >= MOST_HINTS;
    return gathering->hints++ < MOST_HINTS;
}

static bool has_mark(const AttemptSummary *attempt, Mark mark)
{
    return mark == MARK_RETRIED ? attempt_is_retried(attempt) : (Mark)attempt->verdict == mark && !attempt->replaced;
}

static char *retry_words(RunSummary *summary, const StepSummary *step, size_t index)
{
    const AttemptSummary *last = step->attempts[index];
    size_t first = index;
    while (first && step->attempts[first - 1]->replaced && step->attempts[first - 1]->satellite == last->satellite)
        first--;
    g_autofree char *reason = run_summary_reason(summary, step->attempts[first]);
    bool passed = last->verdict == VERDICT_PASS;
    return g_strdup_printf(
        passed && last->resent ? _("Passed only after a resend, at attempt %zu. The first ended with %s: %s")
        : passed               ? _("Passed only when it was judged again, at attempt %zu. The first ended with %s: %s")
        : last->resent
            ? _("Ended without failing only after a resend, at attempt %zu. The first ended with %s: %s")
            : _("Ended without failing only when it was judged again, at attempt %zu. The first ended with %s: %s"),
        index - first + 1, words_verdict(step->attempts[first]->verdict), reason);
}

/* Of a satellite's `count` such results, the first stands for the others. */
static void add_result(Gathering *gathering, const StepSummary *step, size_t index, Mark mark, int64_t count)
{
    const AttemptSummary *attempt = step->attempts[index];
    g_autofree char *words = mark == MARK_RETRIED ? retry_words(gathering->summary, step, index)
                                                  : run_summary_reason(gathering->summary, attempt);
    char *text = count > 1 ? g_strdup_printf(_("%s times; the first: %s"), words_count(count).text, words)
                           : g_steal_pointer(&words);
    add(gathering,
        (Concern){mark, run_summary_step_name(step), text,
                  .anchor = words_format("r%" PRId64, run_summary_key(attempt))},
        attempt->satellite);
}

static void add_step(Gathering *gathering, const StepSummary *step, Mark mark)
{
    begin_subject(gathering);
    for (size_t end = 0; end < step->attempt_count;) {
        size_t first = 0;
        int64_t count = 0;
        for (int satellite = step->attempts[end]->satellite;
             end < step->attempt_count && step->attempts[end]->satellite == satellite; end++) {
            if (has_mark(step->attempts[end], mark) && !count++)
                first = end;
        }
        if (count)
            add_result(gathering, step, first, mark, count);
    }
}

static void add_steps(Gathering *gathering, Mark first, Mark last)
{
    for (guint i = 0; i < gathering->summary->steps->len; i++) {
        for (Mark mark = first; mark <= last; mark++)
            add_step(gathering, gathering->summary->steps->pdata[i], mark);
    }
}

/* Nothing failed here, so one satellite's reason will do, if it says whose it is. */
static void add_unproven(Gathering *gathering, const StepSummary *step)
{
    int64_t verdicts[VERDICT_COUNT] = {0};
    run_summary_count(step, verdicts);
    if (!verdicts[VERDICT_UNPROVEN] || !has_room_for_hint(gathering))
        return;
    begin_subject(gathering);
    g_autofree char *text = NULL;
    int last = NO_SATELLITE;
    for (size_t i = 0; i < step->attempt_count; i++) {
        const AttemptSummary *attempt = step->attempts[i];
        if (!has_mark(attempt, VERDICT_UNPROVEN) || attempt->satellite == last)
            continue;
        last = attempt->satellite;
        g_autofree char *reason = text ? NULL : run_summary_reason(gathering->summary, attempt);
        if (reason)
            text = verdicts[VERDICT_UNPROVEN] == 1 ? g_steal_pointer(&reason)
                                                   : g_strdup_printf(_("%s times; the first, on %s: %s"),
                                                                     words_count(verdicts[VERDICT_UNPROVEN]).text,
                                                                     run_summary_id(gathering->summary, last), reason);
        add(gathering,
            (Concern){VERDICT_UNPROVEN, run_summary_step_name(step), g_strdup(text),
                      .anchor = words_format("s%zu", step->index)},
            last);
    }
}

static void add_alarms(Gathering *gathering, Mark mark)
{
    const RunSummary *summary = gathering->summary;
    const TimelineList *list = &summary->timeline->alarms;
    for (size_t first = 0, count; (count = timeline_same_name(list, first)); first += count) {
        begin_subject(gathering);
        for (size_t i = first; i < first + count; i++) {
            const AlarmHistory *alarm = list->all->pdata[i];
            /* The `on_fail` of a step repeats its failure, which is listed already. */
            if (alarm->source != SOURCE_STEP &&
                (mark == MARK_ALARM ? alarm->alarms : !alarm->alarms && alarm->warnings))
                add(gathering,
                    (Concern){mark, g_strdup(alarm->key.name),
                              timeline_alarm_words(summary->timeline, alarm, summary->start), .alarm = alarm},
                    alarm->key.satellite);
        }
    }
}

static void add_outlier(Gathering *gathering, const Outlier *outlier)
{
    begin_subject(gathering);
    if (has_room_for_hint(gathering))
        add(gathering,
            (Concern){MARK_ODD, g_strdup(outlier->step), g_strdup(outlier->text), .anchor = outlier_anchor(outlier)},
            outlier->satellite);
}

static void concern_clear(void *pointer)
{
    Concern *concern = pointer;
    g_free(concern->subject);
    g_free(concern->text);
    g_ptr_array_unref(concern->who);
}

Concerns concerns_gather(RunSummary *summary, const GArray *outliers)
{
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    Gathering gathering = {{g_array_new(FALSE, FALSE, sizeof(Concern)), 0}, summary, by_text, 0};
    g_array_set_clear_func(gathering.concerns.concerns, concern_clear);
    add_steps(&gathering, VERDICT_FAIL, VERDICT_ERROR);
    add_alarms(&gathering, MARK_ALARM);
    add_steps(&gathering, VERDICT_SKIPPED, VERDICT_SKIPPED);
    add_steps(&gathering, MARK_RETRIED, MARK_RETRIED);
    add_alarms(&gathering, MARK_WARNING);
    for (guint i = 0; i < outliers->len; i++)
        add_outlier(&gathering, &g_array_index(outliers, Outlier, i));
    for (guint i = 0; i < summary->steps->len; i++)
        add_unproven(&gathering, summary->steps->pdata[i]);
    return gathering.concerns;
}

char *concern_who(const Concern *concern, guint most)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(concern->who->len, most); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)concern->who->pdata[i]);
    if (concern->who->len > most)
        g_string_append_printf(text, _(" and %s more"), words_count(concern->who->len - most).text);
    return g_string_free(text, FALSE);
}

void concerns_clear(Concerns *concerns)
{
    g_array_unref(concerns->concerns);
}

const char *concerns_headline(const RunSummary *summary)
{
    const Outcome *outcome = &summary->outcome;
    bool proved = outcome->verdicts[VERDICT_PASS] && !outcome->verdicts[VERDICT_UNPROVEN];
    if (outcome_is_clean(outcome) && !summary->retried)
        return proved ? _("Passed") : _("Nothing failed");
    if (outcome_is_clean(outcome) && summary->resent)
        return proved ? _("Passed only after a resend") : _("No failure left after a resend");
    if (outcome_is_clean(outcome))
        return proved ? _("Passed only when judged again") : _("No failure left when judged again");
    if (summary->unsafe)
        return _("Not safe");
    if (outcome->cut_short && record_is_live(summary->record))
        return _("Not finished");
    if (outcome->verdicts[VERDICT_FAIL] || outcome->verdicts[VERDICT_ERROR])
        return _("Failed");
    return outcome->alarms ? _("Alarm raised") : _("Incomplete");
}

char *concerns_counts(const Outcome *outcome)
{
    GString *text = g_string_new(NULL);
    words_append_verdicts(text, outcome->verdicts);
    if (outcome->alarms)
        g_string_append_printf(text, "; %s", COUNTED("%s alarm", "%s alarms", outcome->alarms).text);
    if (outcome->warnings)
        g_string_append_printf(text, "; %s", COUNTED("%s warning", "%s warnings", outcome->warnings).text);
    return g_string_free(text, FALSE);
}
