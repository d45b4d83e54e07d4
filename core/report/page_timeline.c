#include "report/page_sections.h"
#include "report/plot.h"

#include <math.h>

enum { MOST_TRENDS = 80, MOST_RANGES = 2000 };

static void add_points(GArray *points, const TrendLine *line)
{
    for (guint i = 0; i < line->slots->len; i++) {
        const TrendSlot *slot = &g_array_index(line->slots, TrendSlot, i);
        SeriesPoint ends[] = {{slot->seconds, slot->low}, {slot->seconds, slot->high}};
        g_array_append_vals(points, ends, slot->low == slot->high ? 1 : 2);
    }
}

static PlotLine line_of(const char *label, const TrendLine *const *lines, size_t count)
{
    PlotLine line = {label, g_array_new(FALSE, FALSE, sizeof(SeriesPoint)), count > 1};
    for (size_t i = 0; i < count; i++)
        add_points(line.points, lines[i]);
    return line;
}

/* One parameter on all satellites. */
typedef struct {
    const TrendLine *const *lines;
    size_t count;
    const TrendLine *lowest, *highest;
    bool alarmed;
} Trend;

static Trend trend_at(const Timeline *timeline, size_t first, size_t count)
{
    const TrendLine *const *lines = (const TrendLine *const *)timeline->trends.all->pdata + first;
    Trend trend = {lines, count, lines[0], lines[0], false};
    for (size_t i = 0; i < count; i++) {
        trend.lowest = lines[i]->low < trend.lowest->low ? lines[i] : trend.lowest;
        trend.highest = lines[i]->high > trend.highest->high ? lines[i] : trend.highest;
        trend.alarmed |= g_hash_table_contains(timeline->alarms.by_key, &lines[i]->key);
    }
    return trend;
}

/* A fleet is drawn as its range, with the satellites that reach its ends. */
static void plot_trend(const Page *page, const Trend *trend)
{
    const RunSummary *summary = page->summary;
    PlotLine lines[PLOT_MOST_LINES];
    size_t count = 0;
    Words all = words_counted(trend->count, "satellite");
    if (trend->count > PLOT_MOST_LINES)
        lines[count++] = line_of(all.text, trend->lines, trend->count);
    for (const TrendLine *const *line = trend->lines; line < trend->lines + trend->count; line++) {
        if (trend->count <= PLOT_MOST_LINES || *line == trend->lowest || *line == trend->highest)
            lines[count++] = line_of(run_summary_id(summary, (*line)->key.satellite), line, 1);
    }
    plot_write(page->out, &(Plot){trend->lowest->key.name, trend->lowest->unit, lines, count,
                                  (double)(summary->end - summary->start) / NANOS_PER_SECOND, NULL, NAN, NAN,
                                  summary->gaps, summary->start});
    for (size_t i = 0; i < count; i++)
        g_array_unref(lines[i].points);
}

/* Those with an alarm come first, then those that moved. */
static int compare_trends(gconstpointer left, gconstpointer right)
{
    const Trend *a = left, *b = right;
    int moved = (b->lowest->low != b->highest->high) - (a->lowest->low != a->highest->high);
    return a->alarmed != b->alarmed ? b->alarmed - a->alarmed : moved;
}

static void write_ranges(const Page *page, const GArray *trends)
{
    page_table(page->out, "", "Parameter|>Least|On|>Greatest|On|Unit");
    for (guint i = 0; i < MIN(trends->len, MOST_RANGES); i++) {
        const Trend *trend = &g_array_index(trends, Trend, i);
        markup(page->out, "<tr><td>%s<td class=\"n\">%s<td>%s<td class=\"n\">%s<td>%s<td>%s\n", trend->lowest->key.name,
               words_number(trend->lowest->low).text, run_summary_id(page->summary, trend->lowest->key.satellite),
               words_number(trend->highest->high).text, run_summary_id(page->summary, trend->highest->key.satellite),
               trend->lowest->unit);
    }
    markup(page->out, "</table>");
}

void page_trends(Page *page)
{
    const Timeline *timeline = page->summary->timeline;
    g_autoptr(GArray) trends = g_array_new(FALSE, FALSE, sizeof(Trend));
    for (size_t first = 0, count; (count = timeline_same_name(&timeline->trends, first)); first += count) {
        Trend trend = trend_at(timeline, first, count);
        g_array_append_val(trends, trend);
    }
    g_array_sort(trends, compare_trends);
    markup(page->out, "<div class=\"plots\">");
    for (guint i = 0; i < MIN(trends->len, MOST_TRENDS); i++)
        plot_trend(page, &g_array_index(trends, Trend, i));
    markup(page->out, "</div>");
    write_ranges(page, trends);
    if (trends->len > MOST_TRENDS)
        markup(page->out,
               "<p class=\"rest\">Of %s parameters, %d are plotted and %s listed. All are in the record.</p>",
               words_count(trends->len).text, MOST_TRENDS, words_count(MIN(trends->len, MOST_RANGES)).text);
}

void page_alarms(Page *page)
{
    const GPtrArray *all = page->summary->timeline->alarms.all;
    if (!all->len) {
        markup(page->out, "<p>No alarm and no warning rose.</p>");
        return;
    }
    page_table(page->out, "", "Level|Satellite|About|First|What|>Alarms|>Warnings|At the end");
    for (guint i = 0; i < all->len; i++) {
        const AlarmHistory *history = all->pdata[i];
        markup(page->out, "<tr><td>");
        page_badge(page->out, history->alarms ? MARK_ALARM : MARK_WARNING);
        markup(
            page->out, "<th>%s<td>%s<td class=\"t\">%s<td>%s<td class=\"n\">%s<td class=\"n\">%s<td class=\"t\">%s\n",
            run_summary_id(page->summary, history->key.satellite), history->key.name,
            words_time(history->first_at).text, history->text, words_count(history->alarms).text,
            words_count(history->warnings).text, g_hash_table_size(history->level_by_link) ? "not cleared" : "cleared");
    }
    markup(page->out, "</table>");
}

void page_links(Page *page)
{
    const GPtrArray *all = page->summary->timeline->links.all;
    page_table(page->out, "", "Satellite|Link|>Times lost|>Down for|Counts, other than 0");
    for (guint i = 0; i < all->len; i++) {
        const LinkHistory *link = all->pdata[i];
        markup(page->out, "<tr><th>%s<td>%s<td class=\"n%s\">%s<td class=\"n bad\">%s<td>",
               run_summary_id(page->summary, link->key.satellite), link->key.name, link->losses ? " bad" : "",
               words_count(link->losses).text, link->downtime ? words_span(link->downtime).text : "");
        for (int counter = 0, shown = 0; counter < COUNTER_COUNT; counter++)
            if (link->counts[counter].total)
                markup(page->out, "%s%s %s", shown++ ? " · " : "", COUNTER_NAMES[counter],
                       words_count(link->counts[counter].total).text);
        markup(page->out, "\n");
    }
    markup(page->out, "</table>");
}

static void write_action(Draft *out, const Event *event)
{
    if (event->kind == EVENT_QUESTION) {
        g_autofree char *text = reason_words(event->question.text),
                        *choices = term_set_text(CHOICE_NAMES, event->question.choices);
        markup(out, "<td><td>Question %" PRId64 ": %s <small>%s</small><td>", event->question.number, text, choices);
    } else if (event->kind == EVENT_ANSWER) {
        g_autofree char *why = reason_words(event->answer.reason);
        markup(out, "<td>%s<td>Answer to %" PRId64 ": <b>%s%s%s</b><td>%s", event->answer.user, event->answer.question,
               CHOICE_NAMES[event->answer.choice], event->answer.value ? " " : "", event->answer.value, why);
    } else if (event->kind == EVENT_ORDER) {
        g_autofree char *why = reason_words(event->order.reason);
        markup(out, "<td>%s<td><b>%s</b> %s<td>%s", event->order.user, ORDER_NAMES[event->order.kind],
               event->order.subject, why);
    } else {
        markup(out, "<td>%s<td><b>resume</b> <td>", event->run_resumed.user);
    }
}

static void write_cells(Draft *out, const char *what, const char *about, Reason reason)
{
    g_autofree char *words = reason_words(reason);
    markup(out, "<td>%s<td>%s<td>%s", what, about, words);
}

static void write_entry(Draft *out, const Event *event)
{
    if (event->kind == EVENT_LINK)
        markup(out, "<td>%s<td>%s<td>%s", event->link.up ? "up" : "down", event->link.link, event->link.why);
    else if (event->kind == EVENT_ALARM)
        write_cells(out, LEVEL_NAMES[event->alarm.level], event->alarm.name, event->alarm.reason);
    else if (event->kind == EVENT_REPEAT)
        markup(out, "<td>%s<td>%s<td>command number %s", event->repeat.refused ? "repeat refused" : "repeated",
               event->repeat.link, words_integer(event->repeat.command_number).text);
    else if (event->kind == EVENT_PLUGIN_NOTE)
        markup(out, "<td>%s<td>%s<td>%s", event->plugin_note.warning ? "warning" : NULL, event->plugin_note.plugin,
               event->plugin_note.text);
    else if (event->kind == EVENT_STOPPED)
        write_cells(out, "stopped", NULL, event->stopped.reason);
    else
        write_cells(out, NULL, NULL, event->note.reason);
}

static void write_events(const Page *page, const GPtrArray *events, const char *headings,
                         void (*write)(Draft *, const Event *))
{
    page_table(page->out, "", headings);
    for (guint i = 0; i < events->len; i++) {
        const Event *event = events->pdata[i];
        markup(page->out, "<tr><td class=\"t\">%s<th>%s", words_time(event->at).text,
               event->satellite == NO_SATELLITE ? "all" : run_summary_id(page->summary, event->satellite));
        write(page->out, event);
        markup(page->out, "\n");
    }
    markup(page->out, "</table>");
}

static void write_variable(Draft *out, const Event *event)
{
    const Assignment *variable = &event->variable;
    markup(out, "<td>%s %s<td>%s<td>%s%s<td>%s", variable->step.label, ACTION_NAMES[variable->step.action],
           variable->step.round, variable->file ? "$" : "", variable->name,
           variable->value ? variable->value : "no value");
}

void page_variables(Page *page)
{
    const Timeline *timeline = page->summary->timeline;
    write_events(page, timeline->variables, "Time|Satellite|Step|Round|Name|Value", write_variable);
    if (timeline->variables_left_out)
        markup(page->out, "<p class=\"rest\">%s more are in the record.</p>",
               words_count(timeline->variables_left_out).text);
}

void page_actions(Page *page)
{
    if (page->summary->timeline->actions->len)
        write_events(page, page->summary->timeline->actions, "Time|Satellite|User|Action|Reason", write_action);
    else
        markup(page->out, "<p>Nobody was asked anything, and nobody intervened.</p>");
}

void page_log(Page *page)
{
    const Timeline *timeline = page->summary->timeline;
    write_events(page, timeline->log, "Time|Satellite|Event|About|What", write_entry);
    if (timeline->logged > timeline->log->len)
        markup(page->out, "<p class=\"rest\">%s more are in the record.</p>",
               words_count(timeline->logged - timeline->log->len).text);
}
