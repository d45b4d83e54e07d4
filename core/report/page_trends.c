/* Each watched parameter over the run. A few satellites have a line each. A fleet is drawn as its range, with lines for
 * those that raised an alarm and those that reach its ends; each alarm gets its line, in as many figures as it takes.
 */
#include "report/page_sections.h"

enum { MOST_TRENDS = 80, MOST_ALARMED = 400, MOST_RANGES = 2000, PRINTED_TRENDS = 4, PRINTED_RANGES = 20 };

/* One parameter on all satellites. */
typedef struct {
    const TrendLine *const *lines;
    size_t count;
    const TrendLine *lowest, *highest;
    bool alarmed;
} Trend;

typedef struct {
    Trend trend;
    const TrendLine *named[PLOT_MOST_LINES];
    size_t named_count;
} Figure;

static const AlarmHistory *alarm_of(const Timeline *timeline, const TrendLine *line)
{
    return g_hash_table_lookup(timeline->alarms.by_key, &line->key);
}

static Trend trend_at(const Timeline *timeline, size_t first, size_t count)
{
    const TrendLine *const *lines = (const TrendLine *const *)timeline->trends.all->pdata + first;
    Trend trend = {lines, count, lines[0], lines[0], false};
    for (size_t i = 0; i < count; i++) {
        trend.lowest = lines[i]->low < trend.lowest->low ? lines[i] : trend.lowest;
        trend.highest = lines[i]->high > trend.highest->high ? lines[i] : trend.highest;
        trend.alarmed |= alarm_of(timeline, lines[i]) != NULL;
    }
    return trend;
}

/* Those with an alarm come first, then those that moved. */
static int compare_trends(gconstpointer left, gconstpointer right)
{
    const Trend *a = left, *b = right;
    int moved = (b->lowest->low != b->highest->high) - (a->lowest->low != a->highest->high);
    return a->alarmed != b->alarmed ? b->alarmed - a->alarmed : moved;
}

static GArray *trends_of(const Timeline *timeline)
{
    GArray *trends = g_array_new(FALSE, FALSE, sizeof(Trend));
    for (size_t first = 0, count; (count = timeline_same_name(&timeline->trends, first)); first += count) {
        Trend trend = trend_at(timeline, first, count);
        g_array_append_val(trends, trend);
    }
    g_array_sort(trends, compare_trends);
    return trends;
}

static void choose_figures(Page *page, const Trend *trend)
{
    bool fleet = trend->count > PLOT_MOST_LINES;
    Figure *figure = NULL;
    for (const TrendLine *const *line = trend->lines; line < trend->lines + trend->count; line++) {
        if (fleet && *line != trend->lowest && *line != trend->highest && !alarm_of(page->summary->timeline, *line))
            continue;
        if (!figure || figure->named_count + fleet == PLOT_MOST_LINES) {
            if (page->figures->len >= (trend->alarmed ? MOST_ALARMED : MOST_TRENDS))
                return;
            g_array_append_vals(page->figures, &(Figure){.trend = *trend}, 1);
            figure = &g_array_index(page->figures, Figure, page->figures->len - 1);
        }
        figure->named[figure->named_count++] = *line;
        g_hash_table_insert(page->drawn, (void *)*line, GUINT_TO_POINTER(page->figures->len));
    }
}

void page_choose_trends(Page *page)
{
    g_autoptr(GArray) trends = trends_of(page->summary->timeline);
    page->figures = g_array_new(FALSE, FALSE, sizeof(Figure));
    for (guint i = 0; i < trends->len; i++)
        choose_figures(page, &g_array_index(trends, Trend, i));
}

Words page_alarm_anchor(const Page *page, const AlarmHistory *alarm)
{
    const TrendLine *line = g_hash_table_lookup(page->summary->timeline->trends.by_key, &alarm->key);
    guint figure = GPOINTER_TO_UINT(g_hash_table_lookup(page->drawn, line));
    if (figure)
        return words_format("t%u", figure);
    if (alarm->source == SOURCE_STEP && alarm->result)
        return words_format("r%" PRId64, alarm->result);
    return words_format("%s", alarm->source == SOURCE_STALE && page->figures->len ? "trends" : "log");
}

static void mark_commands(GArray *marks, const RunSummary *summary, int index)
{
    for (const SatelliteSummary *satellite = summary->satellites;
         satellite < summary->satellites + summary->satellite_count + summary->equipment_count; satellite++) {
        for (guint i = 0; satellite->index == index && i < satellite->attempts->len; i++) {
            const AttemptSummary *attempt = &g_array_index(satellite->attempts, AttemptSummary, i);
            if (attempt->intent && attempt->sent)
                g_array_append_vals(marks,
                                    &(PlotMark){PLOT_COMMAND, seconds_since(summary->start, attempt->sent_at),
                                                .label = attempt->step->command},
                                    1);
        }
    }
}

static GArray *marks_of(const RunSummary *summary, const Figure *figure)
{
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(PlotMark));
    for (guint i = 0; i < summary->gaps->len; i++) {
        const Gap *gap = &g_array_index(summary->gaps, Gap, i);
        g_array_append_vals(marks,
                            &(PlotMark){PLOT_GAP, seconds_since(summary->start, gap->from),
                                        seconds_since(summary->start, gap->to), _("gap")},
                            1);
    }
    for (const TrendLine *const *line = figure->named; line < figure->named + figure->named_count; line++) {
        const AlarmHistory *alarm = alarm_of(summary->timeline, *line);
        if (alarm)
            g_array_append_vals(
                marks, &(PlotMark){PLOT_ALARM, seconds_since(summary->start, alarm->first_at), .label = alarm->text},
                1);
        mark_commands(marks, summary, (*line)->key.satellite);
    }
    return marks;
}

static void write_figure(const Page *page, const Figure *figure, guint number, bool routine)
{
    const RunSummary *summary = page->summary;
    const Trend *trend = &figure->trend;
    PlotLine lines[PLOT_MOST_LINES];
    size_t count = 0;
    Phrase all = words_satellites(trend->count);
    g_autoptr(GArray) cloud = plot_spans_new();
    for (size_t i = 0; trend->count > PLOT_MOST_LINES && i < trend->count; i++)
        g_array_append_vals(cloud, trend->lines[i]->spans->data, trend->lines[i]->spans->len);
    if (cloud->len)
        lines[count++] = (PlotLine){all.text, cloud, true};
    g_autoptr(GArray) limits = g_array_new(FALSE, FALSE, sizeof(PlotLimit)), marks = marks_of(summary, figure);
    g_autoptr(GString) labels = g_string_new(NULL);
    for (const TrendLine *const *line = figure->named; line < figure->named + figure->named_count; line++) {
        lines[count++] = (PlotLine){run_summary_id(summary, (*line)->key.satellite), (*line)->spans, false};
        g_array_append_vals(limits, (*line)->limits->data, (*line)->limits->len);
        g_string_append(labels, (*line)->labels ? (*line)->labels->str : "");
    }
    plot_write(page->out, &(Plot){trend->lowest->key.name, trend->lowest->unit, lines, count, summary->start,
                                  seconds_since(summary->start, summary->end),
                                  .labels = labels->len ? labels->str : NULL, .limits = limits, .marks = marks,
                                  .anchor = words_format("t%u", number).text, .routine = routine});
}

static void write_extreme(const Page *page, const char *title, const TrendLine *line, double value)
{
    g_autofree char *label = trend_line_label(line, value);
    markup(page->out, "<span><small>%s</small> %s %s", title, label ? label : words_number(value).text, line->unit);
    markup(page->out, _(" <small>on %s</small>"), run_summary_id(page->summary, line->key.satellite));
    markup(page->out, "</span>");
}

static void write_ranges(const Page *page)
{
    g_autoptr(GArray) trends = trends_of(page->summary->timeline);
    int64_t unprinted = 0;
    markup(page->out, "<div class=\"overview\">");
    for (guint i = 0; i < MIN(trends->len, MOST_RANGES); i++) {
        const Trend *trend = &g_array_index(trends, Trend, i);
        bool routine = !trend->alarmed && i >= PRINTED_RANGES;
        unprinted += routine;
        markup(page->out, "<div class=\"range%s\"><span>%s</span><span></span>", routine ? " routine" : "",
               trend->lowest->key.name);
        write_extreme(page, _("least"), trend->lowest, trend->lowest->low);
        write_extreme(page, _("greatest"), trend->highest, trend->highest->high);
        markup(page->out, "</div>\n");
    }
    markup(page->out, "</div>");
    page_unprinted(page->out, unprinted, COUNTED("%s quiet range", "%s quiet ranges", unprinted).text);
    if (trends->len > page->figures->len)
        markup(page->out, "<p class=\"rest\">%s</p>",
               phrase_format(_("Not all of the %s parameters are plotted, and %s are listed. All are in the record."),
                             words_count(trends->len).text, words_count(MIN(trends->len, MOST_RANGES)).text)
                   .text);
}

void page_trends(Page *page)
{
    markup(page->out, "<p class=\"rest\">%s</p><div class=\"plots\">",
           _("A shade covers all values in its time. A line breaks off where nothing came. Upright lines "
             "are commands, dashed ones are limits, and ▲ is where an alarm or a warning first rose."));
    int64_t unprinted = 0;
    for (guint i = 0; i < page->figures->len; i++) {
        const Figure *figure = &g_array_index(page->figures, Figure, i);
        bool routine = !figure->trend.alarmed && i >= PRINTED_TRENDS;
        unprinted += routine;
        write_figure(page, figure, i + 1, routine);
    }
    markup(page->out, "</div>");
    page_unprinted(page->out, unprinted, COUNTED("%s quiet trend", "%s quiet trends", unprinted).text);
    write_ranges(page);
}
