/* One result in full. Its parts speak for themselves, so that it can be read on a phone, or on a page by itself. */
#include "codec/said.h"
#include "input/text.h"
#include "report/page_sections.h"
#include "report/plot.h"

#include <math.h>
#include <string.h>

enum { MOST_PLOTS = 1000, MOST_BYTES = 600, LEAST_FOLDED = 8 };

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
        markup(out, _("<i>and %s more in the record</i>"), words_count(bytes.size - at).text);
}

static void write_delivery(Draft *out, const Event *event, const Result *result)
{
    static const char *const DELIVERIES[] = {[DELIVERY_NOT_SENT] = N_("not sent"),
                                             [DELIVERY_SENT] = N_("sent"),
                                             [DELIVERY_ACCEPTED] = N_("accepted"),
                                             [DELIVERY_REFUSED] = N_("refused"),
                                             [DELIVERY_UNKNOWN] = N_("unknown")};
    const Intent *intent = &event->intent;
    markup(out, "<p class=\"sent\">");
    if (intent->step.arguments)
        markup(out, "<b>%s</b> · ", intent->step.arguments);
    markup(out, "%s", intent->hazardous ? _("Hazardous: ") : "");
    markup(out, translate_counted("%s byte on %s at %s", "%s bytes on %s at %s", intent->bytes.size),
           words_count((int64_t)intent->bytes.size).text, intent->step.link, words_time(event->at).text);
    markup(out, " · <b>%s</b>%s%s<br><code>", _(DELIVERIES[result->delivery]),
           result->reply && *result->reply ? ": " : "", result->reply);
    write_bytes(out, intent->bytes);
    markup(out, "</code></p>");
}

static void write_timing(Draft *out, const Finding *finding)
{
    if (finding->met_after == 0 && finding->truth == TRUTH_TRUE)
        markup(out, "%s", _("met from the start"));
    else if (finding->met_after > 0 && finding->met_after < G_MAXINT32)
        markup(out, _("<small>met after</small> %s"), words_span(finding->met_after * NANOS_PER_SECOND).text);
    else if (finding->delay >= 0)
        markup(out, _("<small>read at</small> %s"), words_span(finding->delay).text);
}

static void write_finding(const Page *page, const Finding *finding, int64_t sequence)
{
    static const char *const SIGNS[] = {[TRUTH_UNKNOWN] = "?", [TRUTH_FALSE] = "✕", [TRUTH_TRUE] = "✓"};
    g_autofree char *wanted = reason_words(finding->wanted);
    Draft *out = page->out;
    bool odd = page_is_odd(page, sequence);
    markup(out, odd ? "<div class=\"finding apart\" id=\"r%" PRId64 "\">" : "<div class=\"finding\">", sequence);
    markup(out, "<span>%s</span><span>", finding->parameter);
    if (finding->baseline)
        markup(out, _("<small>before</small> %s"), finding->baseline);
    markup(out, "</span><span><small>%s</small> %s</span><span class=\"%s\">%s %s%s</span><span>", _("wanted"), wanted,
           finding->truth == TRUTH_TRUE ? "met" : "bad", SIGNS[finding->truth], words_observed(finding->observed),
           odd ? " ◆" : "");
    write_timing(out, finding);
    markup(out, "</span></div>");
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
    page_table(out, "compared", _("Watched parameter|Before|After|Finding"));
    for (guint i = 0; i < events->len; i++) {
        const Event *event = events->pdata[i];
        if (event->kind != EVENT_COMPARISON)
            continue;
        const ParameterComparison *one = &event->comparison;
        Phrase more = phrase_format(_("%s more"), words_count(one->not_listed).text);
        const char *name = one->parameter ? one->parameter : more.text;
        g_autofree char *before = said_translated(one->before ? one->before : "");
        g_autofree char *after = said_translated(one->after ? one->after : "");
        if (one->change == CHANGE_SAME)
            g_string_append_printf(same, "%s%s = %s", same->len ? "; " : "", name, after);
        else
            markup(out, "<tr class=\"%s\"><td>%s<td>%s<td>%s<td>%s",
                   one->change == CHANGE_CHANGED ? "changed" : "aside", name, before, after,
                   _(CHANGE_NAMES[one->change]));
    }
    if (same->len)
        markup(out, "<tr class=\"aside\"><td colspan=\"4\">%s %s", _("Unchanged:"), same->str);
    markup(out, "</table>");
}

static void add_threshold(GArray *limits, double value)
{
    if (isfinite(value))
        g_array_append_vals(limits, &(PlotLimit){-INFINITY, INFINITY, value, false}, 1);
}

/* Draws the series if `met` says whether all criteria on its parameter were met. */
static bool write_series(const Page *page, const GPtrArray *events, const PlottedSeries *series,
                         const AttemptSummary *attempt, bool met)
{
    g_autoptr(GArray) limits = g_array_new(FALSE, FALSE, sizeof(PlotLimit));
    bool all_met = true;
    const PlottedSeries *last_series = NULL; /* each criterion on the parameter has one */
    for (guint i = 0; i < events->len; i++) {
        const Event *event = events->pdata[i];
        if (event->kind == EVENT_SERIES && g_strcmp0(event->series.parameter, series->parameter) == 0)
            last_series = &event->series;
        if (event->kind == EVENT_FINDING && g_strcmp0(event->finding.parameter, series->parameter) == 0) {
            add_threshold(limits, event->finding.high);
            add_threshold(limits, event->finding.low);
            all_met &= event->finding.truth == TRUTH_TRUE;
        }
    }
    if (all_met != met || series != last_series)
        return false;
    g_autoptr(GArray) spans = plot_spans_new();
    for (size_t at = 0; at + sizeof(SeriesPoint) <= series->points.size; at += sizeof(SeriesPoint)) {
        SeriesPoint point;
        memcpy(&point, series->points.data + at, sizeof point);
        plot_add(spans, plot_point(point.seconds, point.value, false));
    }
    plot_break_silences(spans);
    const StepSummary *step = attempt->step;
    g_autofree char *about =
        g_strdup_printf(_("on %s, step %s"), run_summary_id(page->summary, attempt->satellite), step->label);
    plot_write(page->out, &(Plot){series->parameter, series->unit, &(PlotLine){.spans = spans}, 1,
                                  .end = attempt->seconds, .origin = attempt->intent ? step->command : _("start"),
                                  .labels = series->labels, .limits = limits, .about = about});
    return true;
}

/* What went wrong comes first. */
static void write_plots(Page *page, const GPtrArray *events, const AttemptSummary *attempt)
{
    bool allowed = page->failure_plots < MOST_PLOTS;
    markup(page->out, "<div class=\"plots\">");
    if (!allowed)
        markup(page->out, "<small>%s</small>", _("Not plotted, for the page's size: the points are in the record."));
    for (int met = 0; allowed && met < 2; met++) {
        for (guint i = 0; i < events->len; i++) {
            const Event *event = events->pdata[i];
            if (event->kind == EVENT_SERIES)
                page->failure_plots += write_series(page, events, &event->series, attempt, met);
        }
    }
    markup(page->out, "</div>");
}

static void write_heading(const Page *page, const AttemptSummary *attempt, const Event *event)
{
    const Result *result = &event->result;
    Draft *out = page->out;
    g_autofree char *name = run_summary_step_name(attempt->step), *step = g_strdup_printf(_("step %s"), name);
    markup(out, "<h4>%s<span class=\"paper\">, %s</span> ", run_summary_id(page->summary, attempt->satellite), step);
    page_badge(out, attempt->verdict);
    if (attempt_is_retried(attempt))
        page_badge(out, MARK_RETRIED);
    if (page_is_odd(page, run_summary_key(attempt)))
        page_badge(out, MARK_ODD);
    markup(out, " <small>");
    if (result->step.round)
        markup(out, "%s · ", phrase_format(_("round %s"), result->step.round).text);
    if (result->requirement)
        markup(out, "%s · ", result->requirement);
    if (attempt->verdict != VERDICT_NOT_RUN)
        markup(out, _("%s, until %s"), words_span(result->elapsed).text, words_clock(event->at).text);
    markup(out, "%s</small></h4>",
           attempt->replaced   ? _(" · replaced by a later attempt")
           : attempt->replaces ? _(" · at the operator's wish")
                               : "");
}

void page_attempt(Page *page, const AttemptSummary *attempt, bool routine)
{
    g_autoptr(GPtrArray) events = run_summary_events(page->summary, attempt);
    if (!events->len)
        return;
    const Event *last = events->pdata[events->len - 1];
    markup(page->out, "<div id=\"r%" PRId64 "\" class=\"attempt%s%s\">", run_summary_key(attempt),
           attempt->replaced ? " replaced" : "", routine ? " routine" : "");
    write_heading(page, attempt, last);
    markup(page->out, "<div>");
    /* The step's heading has its first description, and variables may have changed since. */
    if (last->result.description && !g_str_equal(last->result.description, attempt->step->description))
        markup(page->out, "<p>%s</p>", last->result.description);
    g_autofree char *reason = reason_words(last->result.reason);
    if (attempt->verdict != VERDICT_PASS || !count_kind(events, EVENT_FINDING))
        markup(page->out, "<p class=\"reason\">%s</p>", reason);
    for (uint32_t i = 0; i < attempt->part_count; i++) {
        const Event *event = events->pdata[i + (attempt->intent != 0)];
        if (event->kind == EVENT_FINDING)
            write_finding(page, &event->finding,
                          g_array_index(page->summary->parts, Part, attempt->first_part + i).sequence);
    }
    if (attempt->intent)
        write_delivery(page->out, events->pdata[0], &last->result);
    if (attempt->compared)
        write_comparisons(page->out, events);
    if (!verdict_is_clean(attempt->verdict) && count_kind(events, EVENT_SERIES))
        write_plots(page, events, attempt);
    markup(page->out, "</div></div>\n");
}
