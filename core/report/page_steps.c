#include "input/text.h"
#include "report/page_sections.h"
#include "report/plot.h"

#include <math.h>
#include <string.h>

/* These keep a page quick to open. Whatever failed is written out beyond them. */
enum { MOST_ROUTINE = 1500, MOST_COMPARED = 500, MOST_PLOTS = 1000, MOST_SAMPLES = 1000 };
/* A step of more results than this shows a few of them, and its counts for the rest. */
enum { MOST_IN_FULL = 60, EXAMPLES = 5 };
enum { MOST_BYTES = 600, LEAST_FOLDED = 8 };

static bool must_show(const Page *page, const AttemptSummary *attempt)
{
    return (!verdict_is_clean(attempt->verdict) && attempt->verdict != VERDICT_NOT_RUN) || attempt->replaced ||
           attempt->replaces || g_hash_table_contains(page->odd, GSIZE_TO_POINTER(run_summary_key(attempt)));
}

/* How many of a step's `count` routine results are written out, given its share of the page. */
static size_t routine_of(size_t count, size_t share)
{
    return MIN(share, count <= MOST_IN_FULL ? count : EXAMPLES);
}

void page_choose_attempts(Page *page)
{
    const GPtrArray *steps = page->summary->steps;
    size_t share = MAX(MOST_ROUTINE / MAX(steps->len, 1), 1), routine = 0, compared = 0, unproven = 0;
    for (guint i = 0; i < steps->len; i++) {
        const StepSummary *step = steps->pdata[i];
        size_t allowed = routine_of(step->attempt_count, share);
        for (size_t k = 0; k < step->attempt_count; k++) {
            const AttemptSummary *attempt = step->attempts[k];
            if (must_show(page, attempt) || (attempt->compared && compared++ < MOST_COMPARED) ||
                (k < allowed && routine++ < MOST_ROUTINE) ||
                (attempt->verdict == VERDICT_UNPROVEN && unproven++ < MOST_ROUTINE))
                g_hash_table_add(page->shown, (void *)attempt);
        }
    }
}

/* Frames are often mostly padding, so a long run of one byte stands as that byte and a count. */
static void write_bytes(Draft *out, Bytes bytes)
{
    size_t at = 0;
    for (int written = 0; at < bytes.size && written < MOST_BYTES; written++) {
        size_t run = 1;
        while (at + run < bytes.size && bytes.data[at + run] == bytes.data[at])
            run++;
        text_append_hex(draft_text(out), (Bytes){bytes.data + at, 1});
        markup(out, run < LEAST_FOLDED ? " " : "<i>×%zu</i> ", run);
        at += run < LEAST_FOLDED ? 1 : run;
    }
    if (at < bytes.size)
        markup(out, "<i>and %s more in the record</i>", words_count(bytes.size - at).text);
}

static void write_delivery(Draft *out, const Event *event, const Result *result)
{
    const Intent *intent = &event->intent;
    markup(out, "<tr><td colspan=\"5\" class=\"sent\">");
    if (intent->step.arguments)
        markup(out, "<b>%s</b> · ", intent->step.arguments);
    markup(out, "%s%s on %s at %s · <b>%s</b>%s%s<br><code>", intent->hazardous ? "Hazardous: " : "",
           words_counted(intent->bytes.size, "byte").text, intent->step.link, words_time(event->at).text,
           DELIVERY_NAMES[result->delivery], result->reply && *result->reply ? ": " : "", result->reply);
    write_bytes(out, intent->bytes);
    markup(out, "</code>");
}

static void write_finding(Draft *out, const Finding *finding)
{
    static const char *const SIGNS[] = {[TRUTH_UNKNOWN] = "?", [TRUTH_FALSE] = "✕", [TRUTH_TRUE] = "✓"};
    g_autofree char *wanted = reason_words(finding->wanted);
    markup(out, "<tr><td>%s<td>%s<td>%s<td class=\"%s\">%s %s<td class=\"n\">%s", finding->parameter, finding->baseline,
           wanted, finding->truth == TRUTH_TRUE ? "met" : "bad", SIGNS[finding->truth], finding->observed,
           finding->delay < 0 ? "" : words_span(finding->delay).text);
}

static size_t count_kind(const GPtrArray *events, EventKind kind)
{
    size_t count = 0;
    for (guint i = 0; i < events->len; i++)
        count += ((const Event *)events->pdata[i])->kind == kind;
    return count;
}

static void write_comparisons(Draft *out, const GPtrArray *events)
{
    g_autoptr(GString) same = g_string_new(NULL);
    markup(out, "<tr><td colspan=\"5\">");
    page_table(out, "compared", "Watched parameter|Before|After|Finding");
    for (guint i = 0; i < events->len; i++) {
        const Event *event = events->pdata[i];
        if (event->kind != EVENT_COMPARISON)
            continue;
        const ParameterComparison *one = &event->comparison;
        Words more = words_format("%" PRId64 " more", one->not_listed);
        const char *name = one->parameter ? one->parameter : more.text;
        if (one->change == CHANGE_SAME)
            g_string_append_printf(same, "%s%s = %s", same->len ? "; " : "", name, one->after ? one->after : "");
        else
            markup(out, "<tr class=\"%s\"><td>%s<td>%s<td>%s<td>%s",
                   one->change == CHANGE_CHANGED ? "changed" : "aside", name, one->before, one->after,
                   CHANGE_NAMES[one->change]);
    }
    if (same->len)
        markup(out, "<tr class=\"aside\"><td colspan=\"4\">Unchanged: %s", same->str);
    markup(out, "</table>");
}

/* Draws the series if `met` says whether all criteria on its parameter were met. */
static bool write_series(Draft *out, const GPtrArray *events, const PlottedSeries *series,
                         const AttemptSummary *attempt, bool met)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(SeriesPoint));
    g_array_append_vals(points, series->points.data, series->points.size / sizeof(SeriesPoint));
    Plot plot = {series->parameter,
                 series->unit,
                 &(PlotLine){.points = points},
                 1,
                 attempt->seconds,
                 attempt->intent ? "command" : "start",
                 .low = NAN,
                 .high = NAN};
    bool all_met = true;
    const PlottedSeries *last_series = NULL; /* each criterion on the parameter has one */
    for (guint i = 0; i < events->len; i++) {
        const Event *event = events->pdata[i];
        if (event->kind == EVENT_SERIES && g_strcmp0(event->series.parameter, series->parameter) == 0)
            last_series = &event->series;
        if (event->kind == EVENT_FINDING && g_strcmp0(event->finding.parameter, series->parameter) == 0) {
            plot.low = fmax(plot.low, event->finding.low);
            plot.high = fmin(plot.high, event->finding.high);
            all_met &= event->finding.truth == TRUTH_TRUE;
        }
    }
    bool drawn = all_met == met && series == last_series;
    if (drawn)
        plot_write(out, &plot);
    return drawn;
}

/* What went wrong comes first. */
static void write_plots(Draft *out, const GPtrArray *events, const AttemptSummary *attempt, size_t *plots)
{
    bool allowed = *plots < MOST_PLOTS;
    markup(out, "<tr><td colspan=\"5\"><div class=\"plots\">");
    if (!allowed)
        markup(out, "<small>Not plotted, for the page's size: the points are in the record.</small>");
    for (int met = 0; allowed && met < 2; met++) {
        for (guint i = 0; i < events->len; i++) {
            const Event *event = events->pdata[i];
            if (event->kind == EVENT_SERIES)
                *plots += write_series(out, events, &event->series, attempt, met);
        }
    }
    markup(out, "</div>");
}

/* The cell at the left, which spans all of the attempt's rows. */
static void write_verdict(const Page *page, const AttemptSummary *attempt, const Result *result, size_t rows)
{
    Draft *out = page->out;
    markup(out, "<tbody id=\"r%" PRId64 "\" class=\"%s\">", run_summary_key(attempt),
           attempt->replaced ? "replaced" : "");
    markup(out, "<tr><th rowspan=\"%zu\">%s ", rows + 1, run_summary_id(page->summary, attempt->satellite));
    page_badge(out, attempt->verdict);
    if (g_hash_table_contains(page->odd, GSIZE_TO_POINTER(run_summary_key(attempt))))
        page_badge(out, MARK_ODD);
    markup(out, "<small>");
    if (result->step.round)
        markup(out, "round %s · ", result->step.round);
    if (result->requirement)
        markup(out, "%s · ", result->requirement);
    if (attempt->verdict != VERDICT_NOT_RUN)
        markup(out, "%s", words_span(result->elapsed).text);
    markup(out, "%s</small>",
           attempt->replaced   ? " · replaced by a later attempt"
           : attempt->replaces ? " · at the operator's wish"
                               : "");
}

static void write_attempt(const Page *page, const AttemptSummary *attempt, size_t *plots)
{
    g_autoptr(GPtrArray) events = run_summary_events(page->summary, attempt);
    if (!events->len)
        return;
    const Result *result = &((const Event *)events->pdata[events->len - 1])->result;
    g_autofree char *reason = reason_words(result->reason);
    size_t findings = count_kind(events, EVENT_FINDING);
    bool reasoned = attempt->verdict != VERDICT_PASS || !findings;
    /* The step's heading has its first description, and variables may have changed since. */
    bool described = result->description && !g_str_equal(result->description, attempt->step->description);
    bool plotted = !verdict_is_clean(attempt->verdict) && count_kind(events, EVENT_SERIES);
    write_verdict(page, attempt, result,
                  described + reasoned + findings + (attempt->intent != 0) + attempt->compared + plotted);
    if (described)
        markup(page->out, "<tr><td colspan=\"5\">%s", result->description);
    if (reasoned)
        markup(page->out, "<tr><td colspan=\"5\" class=\"reason\">%s", reason);
    for (guint i = 0; i < events->len; i++) {
        const Event *event = events->pdata[i];
        if (event->kind == EVENT_FINDING)
            write_finding(page->out, &event->finding);
    }
    if (attempt->intent)
        write_delivery(page->out, events->pdata[0], result);
    if (attempt->compared)
        write_comparisons(page->out, events);
    if (plotted)
        write_plots(page->out, events, attempt, plots);
    markup(page->out, "</tbody>\n");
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

static void write_rest(Draft *out, Rest *rest, bool whole_steps)
{
    if (!rest->count)
        return;
    g_autoptr(GString) counts = g_string_new(NULL);
    words_append_verdicts(counts, rest->verdicts);
    if (whole_steps)
        markup(out, "<p class=\"rest\">From %s to %s: %s", rest->first->label, rest->last->label, counts->str);
    else
        markup(out, "<p class=\"rest\">Besides these: %s", counts->str);
    if (rest->verdicts[VERDICT_PASS])
        markup(out, "; passes took %s to %s", words_span(rest->quickest * (double)NANOS_PER_SECOND).text,
               words_span(rest->slowest * (double)NANOS_PER_SECOND).text);
    markup(out, ". Each is in results.csv.</p>\n");
    *rest = (Rest){0};
}

static void write_step(const Page *page, const StepSummary *step, size_t *plots)
{
    Draft *out = page->out;
    markup(out, "<article><h3>%s <span>%s %s</span> <small>%s</small></h3>", step->label, ACTION_NAMES[step->action],
           step->command, step->named ? step->place : "");
    if (*step->description)
        markup(out, "<p>%s</p>", step->description);
    page_table(out, "attempts", "Satellite|Parameter|Baseline|Expected|Observed|>Delay");
    Rest rest = {0};
    for (size_t i = 0; i < step->attempt_count; i++) {
        if (g_hash_table_contains(page->shown, step->attempts[i]))
            write_attempt(page, step->attempts[i], plots);
        else
            add_to_rest(&rest, step->attempts[i]);
    }
    markup(out, "</table>");
    write_rest(out, &rest, false);
    markup(out, "</article>\n");
}

static bool is_shown(const Page *page, const StepSummary *step)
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
    size_t plots = 0;
    if (!g_hash_table_size(page->shown))
        markup(page->out, "<p>No step has a result.</p>");
    for (guint i = 0; i < page->summary->steps->len; i++) {
        const StepSummary *step = page->summary->steps->pdata[i];
        if (is_shown(page, step)) {
            write_rest(page->out, &rest, true);
            write_step(page, step, &plots);
            continue;
        }
        for (size_t k = 0; k < step->attempt_count; k++)
            add_to_rest(&rest, step->attempts[k]);
    }
    write_rest(page->out, &rest, true);
}

static void write_sample(void *context, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    const Page *page = context;
    const RecordedValue *sample = &event->sample;
    markup(page->out, "<tr><td>%s<td>%s<td>%s<td>%s<td>%s<td>%s\n", sample->step.label, sample->step.round,
           run_summary_id(page->summary, event->satellite), sample->parameter, sample->observed,
           words_time(event->at).text);
}

void page_samples(Page *page)
{
    RunSummary *summary = page->summary;
    size_t rows = 0, left_out = 0;
    for (guint i = 0; i < summary->steps->len; i++)
        rows += ((const StepSummary *)summary->steps->pdata[i])->samples != NULL;
    size_t share = MAX(MOST_SAMPLES / MAX(rows, 1), 1);
    g_autoptr(GArray) sequences = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (guint i = 0; i < summary->steps->len; i++) {
        const GArray *samples = ((const StepSummary *)summary->steps->pdata[i])->samples;
        for (guint k = 0; samples && k < samples->len; k++) {
            if (k < routine_of(samples->len, share) && sequences->len < MOST_SAMPLES)
                g_array_append_val(sequences, g_array_index(samples, Sample, k).sequence);
            else
                left_out++;
        }
    }
    page_table(page->out, "", "Step|Round|Satellite|Parameter|Value|Time");
    run_summary_pick(summary, sequences, write_sample, page);
    markup(page->out, "</table>");
    if (left_out)
        markup(page->out, "<p class=\"rest\">%s more are in the trends and in the record.</p>",
               words_count(left_out).text);
}
