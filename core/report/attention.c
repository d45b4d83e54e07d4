#include "report/attention.h"

#include "report/words.h"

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
static Concern *add_concern(Attention *attention, const char *kind)
{
    if (attention->total++ >= MOST_CONCERNS)
        return NULL;
    g_array_append_vals(attention->concerns, &(Concern){.kind = kind}, 1);
    return &g_array_index(attention->concerns, Concern, attention->concerns->len - 1);
}

static void describe_step(Concern *concern, Digest *digest, const Step *step, Verdict verdict, int64_t count)
{
    Names names = {g_string_new(NULL), 0};
    const Attempt *last = NULL;
    for (size_t i = 0; i < step->attempt_count; i++) {
        const Attempt *attempt = step->attempts[i];
        if (attempt->verdict != verdict || attempt->replaced || (last && last->satellite == attempt->satellite))
            continue;
        if (!last) {
            g_autoptr(GPtrArray) events = digest_events(digest, attempt);
            concern->text = g_strdup(events->len ? ((const Event *)events->pdata[events->len - 1])->text : NULL);
            g_snprintf(concern->anchor, sizeof concern->anchor, "r%" PRId64, digest_key(attempt));
        }
        names_add(&names, digest_id(digest, attempt->satellite));
        last = attempt;
    }
    if (verdict_is_clean(verdict))
        g_strlcpy(concern->anchor, "steps", sizeof concern->anchor);
    concern->subject = digest_step_name(step);
    g_autofree char *who = names_end(&names);
    concern->who = count > names.count ? g_strdup_printf("%s (%s times)", who, words_count(count).text) : g_strdup(who);
}

static void add_steps(Attention *attention, Digest *digest, Verdict first, Verdict last)
{
    for (guint i = 0; i < digest->steps->len; i++) {
        int64_t verdicts[VERDICT_COUNT] = {0};
        digest_count(digest->steps->pdata[i], verdicts);
        for (Verdict verdict = first; verdict <= last; verdict++) {
            Concern *concern = verdicts[verdict] ? add_concern(attention, verdict_name(verdict)) : NULL;
            if (concern)
                describe_step(concern, digest, digest->steps->pdata[i], verdict, verdicts[verdict]);
        }
    }
}

/* A step's `on_fail` repeats its reason as an alarm or a warning. */
static bool is_listed(const Attention *attention, const char *text)
{
    for (guint i = 0; i < attention->concerns->len; i++) {
        const Concern *concern = &g_array_index(attention->concerns, Concern, i);
        if (verdict_named(concern->kind) != VERDICT_COUNT && g_strcmp0(concern->text, text) == 0)
            return true;
    }
    return false;
}

static void add_alarms(Attention *attention, const Digest *digest, bool red)
{
    const WatchList *list = &digest->watched->alarms;
    for (size_t first = 0, count; (count = watched_run(list, first)); first += count) {
        Names names = {g_string_new(NULL), 0};
        const AlarmHistory *example = NULL;
        for (size_t i = first; i < first + count; i++) {
            const AlarmHistory *history = list->all->pdata[i];
            if (red ? history->alarms : !history->alarms && history->warnings) {
                names_add(&names, digest_id(digest, history->key.satellite));
                example = example ? example : history;
            }
        }
        g_autofree char *who = names_end(&names);
        if (!example || is_listed(attention, example->text))
            continue;
        Concern *concern = add_concern(attention, red ? "alarm" : "warning");
        if (concern)
            *concern =
                (Concern){concern->kind, g_strdup(example->key.name), g_strdup(who), g_strdup(example->text), "alarms"};
    }
}

static void add_oddities(Attention *attention, const Digest *digest, const GArray *oddities)
{
    const Oddity *oddity = (const Oddity *)oddities->data;
    for (guint i = 0; i < oddities->len; i++) {
        Concern *concern = add_concern(attention, "odd");
        if (concern)
            *concern = (Concern){concern->kind, g_strdup(oddity[i].step),
                                 g_strdup(digest_id(digest, oddity[i].satellite)), g_strdup(oddity[i].text), "odd"};
    }
}

static void concern_clear(void *pointer)
{
    Concern *concern = pointer;
    g_free(concern->subject);
    g_free(concern->who);
    g_free(concern->text);
}

Attention attention_gather(Digest *digest, const GArray *oddities)
{
    Attention attention = {g_array_new(FALSE, FALSE, sizeof(Concern)), 0};
    g_array_set_clear_func(attention.concerns, concern_clear);
    add_steps(&attention, digest, VERDICT_FAIL, VERDICT_ERROR);
    add_alarms(&attention, digest, true);
    add_steps(&attention, digest, VERDICT_SKIPPED, VERDICT_SKIPPED);
    add_alarms(&attention, digest, false);
    add_oddities(&attention, digest, oddities);
    add_steps(&attention, digest, VERDICT_UNPROVEN, VERDICT_UNPROVEN);
    return attention;
}

void attention_clear(Attention *attention)
{
    g_array_unref(attention->concerns);
}

const char *attention_headline(const Digest *digest)
{
    const Outcome *outcome = &digest->outcome;
    if (outcome_is_clean(outcome))
        return outcome->verdicts[VERDICT_PASS] && !outcome->verdicts[VERDICT_UNPROVEN] ? "Passed" : "Nothing failed";
    if (outcome->cut_short && record_is_live(digest->record))
        return "Not finished";
    if (outcome->verdicts[VERDICT_FAIL] || outcome->verdicts[VERDICT_ERROR])
        return "Failed";
    return outcome->alarms ? "Alarm raised" : "Incomplete";
}

char *attention_counts(const Outcome *outcome)
{
    GString *text = g_string_new(NULL);
    words_append_verdicts(text, outcome->verdicts);
    if (outcome->alarms)
        g_string_append_printf(text, "; %s", words_counted(outcome->alarms, "alarm").text);
    if (outcome->warnings)
        g_string_append_printf(text, "; %s", words_counted(outcome->warnings, "warning").text);
    return g_string_free(text, FALSE);
}
