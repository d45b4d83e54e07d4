#include "report/page_sections.h"

#include <math.h>

/* These keep a page quick to open. Whatever failed is written out beyond them. */
enum { MOST_ROUTINE = 1500, MOST_COMPARED = 500 };
/* A step of more results than this shows a few of them, and its counts for the rest. */
enum { MOST_IN_FULL = 60, EXAMPLES = 5 };

static bool is_eventful(const AttemptSummary *attempt)
{
    return (!verdict_is_clean(attempt->verdict) && attempt->verdict != VERDICT_NOT_RUN) || attempt->replaced ||
           attempt->replaces;
}

static bool must_show(const Page *page, const AttemptSummary *attempt)
{
    return is_eventful(attempt) || page_is_odd(page, run_summary_key(attempt));
}

/* How many of a step's `count` routine results are written out, given its share of the page. */
static size_t routine_of(size_t count, size_t share)
{
    return MIN(share, count <= MOST_IN_FULL ? count : EXAMPLES);
}

bool page_always_shows(const RunSummary *summary, const AttemptSummary *attempt)
{
    size_t count = attempt->step->attempt_count;
    return is_eventful(attempt) || routine_of(count, MOST_ROUTINE / summary->steps->len) == count;
}

void page_choose_attempts(Page *page)
{
    const GPtrArray *steps = page->summary->steps;
    size_t share = MAX(MOST_ROUTINE / MAX(steps->len, 1), 1), routine = 0, compared = 0, unproven = 0, examples = 0;
    for (guint i = 0; i < steps->len; i++) {
        const StepSummary *step = steps->pdata[i];
        size_t allowed = routine_of(step->attempt_count, share), own_unproven = 0;
        for (size_t k = 0; k < step->attempt_count; k++) {
            const AttemptSummary *attempt = step->attempts[k];
            bool example = attempt->verdict == VERDICT_UNPROVEN && !own_unproven++ && examples++ < MOST_COMPARED;
            if (must_show(page, attempt) || example || (attempt->compared && compared++ < MOST_COMPARED) ||
                (k < allowed && routine++ < MOST_ROUTINE) ||
                (attempt->verdict == VERDICT_UNPROVEN && unproven++ < MOST_ROUTINE))
                g_hash_table_add(page->shown, (void *)attempt);
        }
    }
}

/* Results that are only counted. */
typedef struct {
    int64_t verdicts[VERDICT_COUNT], count;
    float quickest, slowest;
    const StepSummary *first, *last;
} Rest;

static void add_to_rest(Rest *rest, const AttemptSummary *attempt)
{
    rest->count++;
    rest->first = rest->first ? rest->first : attempt->step;
    rest->last = attempt->step;
    if (!rest->verdicts[attempt->verdict]++ && attempt->verdict == VERDICT_PASS)
        rest->quickest = attempt->seconds;
    if (attempt->verdict == VERDICT_PASS) {
        rest->quickest = fminf(rest->quickest, attempt->seconds);
        rest->slowest = fmaxf(rest->slowest, attempt->seconds);
    }
}

static Words span_of(float seconds)
{
    return words_span(seconds * (double)NANOS_PER_SECOND);
}

static void write_times(Draft *out, const Rest *rest)
{
    Words quickest = span_of(rest->quickest), slowest = span_of(rest->slowest);
    markup(out, g_str_equal(quickest.text, slowest.text) ? _("passes took %s") : _("passes took %s to %s"),
           quickest.text, slowest.text);
}

static void write_rest(Draft *out, Rest *rest, bool whole_steps)
{
    if (!rest->count)
        return;
    g_autoptr(GString) counts = g_string_new(NULL);
    words_append_verdicts(counts, rest->verdicts);
    markup(out, "<p class=\"rest%s\">", whole_steps ? "" : " routine");
    if (whole_steps)
        markup(out, _("From %s to %s: %s"), rest->first->label, rest->last->label, counts->str);
    else
        markup(out, _("Besides these: %s"), counts->str);
    if (rest->verdicts[VERDICT_PASS]) {
        markup(out, "; ");
        write_times(out, rest);
    }
    markup(out, "%s</p>\n", _(". Each is in results.csv."));
    *rest = (Rest){0};
}

/* What passed, in brief. On paper it stands for those results; on a screen it helps only where they are several. */
static void write_overview(Page *page, const StepSummary *step)
{
    Rest passes = {0};
    for (size_t i = 0; i < step->attempt_count; i++) {
        if (step->attempts[i]->verdict == VERDICT_PASS)
            add_to_rest(&passes, step->attempts[i]);
    }
    if (!passes.count)
        return;
    markup(page->out, "<div class=\"overview%s\">", passes.count == 1 ? " paper" : "");
    page_ranges(page, step);
    if (passes.count > 1) {
        Words count = words_count(passes.count), quickest = span_of(passes.quickest), slowest = span_of(passes.slowest);
        if (g_str_equal(quickest.text, slowest.text))
            markup(page->out, _("<small>%s passes took %s.</small>"), count.text, quickest.text);
        else
            markup(page->out, _("<small>%s passes took %s to %s.</small>"), count.text, quickest.text, slowest.text);
    }
    markup(page->out, "</div>");
}

static void write_heading(Draft *out, const StepSummary *step)
{
    int64_t verdicts[VERDICT_COUNT] = {0};
    run_summary_count(step, verdicts);
    markup(
        out,
        "<article id=\"s%zu\"><div class=\"kept\"><h3>%s <span>%s %s</span> <small>%s</small><span class=\"counts\">",
        step->index, step->label, ACTION_NAMES[step->action], step->command, step->named ? step->place : "");
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        page_count_badge(out, verdict, verdicts[verdict]);
    markup(out, "</span></h3>");
    if (*step->description)
        markup(out, "<p>%s</p>", step->description);
}

/* What needs a look comes first. Of the others, paper has one example of each verdict that proves nothing. */
static void write_step(Page *page, const StepSummary *step)
{
    write_heading(page->out, step);
    /* Firefox keeps a heading on the page of its first result only if one block holds both. */
    size_t written = 0;
    for (size_t i = 0; i < step->attempt_count; i++) {
        if (!must_show(page, step->attempts[i]))
            continue;
        page_attempt(page, step->attempts[i], false);
        if (!written++)
            markup(page->out, "</div>");
    }
    write_overview(page, step);
    if (!written)
        markup(page->out, "</div>");
    Rest rest = {0};
    bool printed[VERDICT_COUNT] = {[VERDICT_PASS] = true, [VERDICT_NOT_RUN] = true};
    for (size_t i = 0; i < step->attempt_count; i++) {
        const AttemptSummary *attempt = step->attempts[i];
        if (!g_hash_table_contains(page->shown, attempt)) {
            add_to_rest(&rest, attempt);
        } else if (!must_show(page, attempt)) {
            page_attempt(page, attempt, printed[attempt->verdict]);
            printed[attempt->verdict] = true;
        }
    }
    write_rest(page->out, &rest, false);
    markup(page->out, "</article>\n");
}

bool page_shows_step(const Page *page, const StepSummary *step)
{
    for (size_t i = 0; i < step->attempt_count; i++) {
        if (g_hash_table_contains(page->shown, step->attempts[i]))
            return true;
    }
    return false;
}

void page_steps(Page *page)
{
    Rest rest = {0};

    if (!g_hash_table_size(page->shown))
        markup(page->out, "<p>%s</p>", _("No step has a result."));
    else
        markup(page->out, "<p class=\"rest paper\">%s</p>",
               _("Each result that failed, was retried or stands apart is printed in full. Of "
                 "those that passed, the least and the greatest value are. Every result is in results.csv."));
    for (guint i = 0; i < page->summary->steps->len; i++) {
        const StepSummary *step = page->summary->steps->pdata[i];
        if (page_shows_step(page, step)) {
            write_rest(page->out, &rest, true);
            write_step(page, step);
            continue;
        }
        for (size_t k = 0; k < step->attempt_count; k++)
            add_to_rest(&rest, step->attempts[k]);
    }
    write_rest(page->out, &rest, true);
}
