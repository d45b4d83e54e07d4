#include "past/plot_page.h"

#include "report/format.h"
#include "report/page_markup.h"
#include "report/plot.h"

#include <math.h>

static GArray *spans_of(const ThinnedSeries *series, Nanos from)
{
    GArray *spans = plot_spans_new();
    bool after_break = false;
    for (guint i = 0; i < series->points->len; i++) {
        PastPoint point = g_array_index(series->points, PastPoint, i);
        plot_add(spans, plot_point((double)(point.at - from) / NANOS_PER_SECOND, point.value, after_break));
        after_break = isnan(point.value);
    }
    return spans;
}

/* NULL unless it is an enum. */
static char *labels_of(const Parameter *parameter)
{
    size_t count = 0;
    const Label *labels = parameter->conversion ? conversion_labels(parameter->conversion, &count) : NULL;
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s=%s", i ? "|" : "", words_integer(labels[i].low).text, labels[i].name);
    return g_string_free(text, count == 0);
}

/* Draws the first of `left`, with those of the same parameter that fit, and takes them out. */
static void write_plot(Draft *out, GPtrArray *left, Nanos from, Nanos to)
{
    const ThinnedSeries *first = left->pdata[0];
    g_autoptr(GPtrArray) spans = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    PlotLine lines[PLOT_MOST_LINES];
    size_t count = 0;
    while (left->len && count < PLOT_MOST_LINES &&
           g_str_equal(((const ThinnedSeries *)left->pdata[0])->series->name, first->series->name)) {
        const ThinnedSeries *series = g_ptr_array_remove_index(left, 0);
        g_ptr_array_add(spans, spans_of(series, from));
        g_ptr_array_add(names, g_strdup_printf("%s (%s)", series->series->satellite, series->series->link));
        lines[count] = (PlotLine){names->pdata[count], .spans = spans->pdata[count]};
        count++;
    }
    g_autofree char *labels = labels_of(first->parameter);
    plot_write(out, &(Plot){first->series->name, first->parameter->unit, lines, count, .start = from,
                            .end = (double)(to - from) / NANOS_PER_SECOND, .labels = labels});
}

static int compare_series(gconstpointer left, gconstpointer right)
{
    const PastSeries *a = (*(const ThinnedSeries *const *)left)->series,
                     *b = (*(const ThinnedSeries *const *)right)->series;
    int order = g_strcmp0(a->name, b->name);
    return order ? order : g_strcmp0(a->satellite, b->satellite);
}

bool plot_page_write(const char *path, const StoredRun *run, const Past *past, const GArray *thinned, Nanos from,
                     Nanos to, GError **error)
{
    g_autoptr(Draft) out = draft_create(path, error);
    if (!out)
        return false;
    const RunFacts *facts = record_facts(run->record);
    g_autofree char *name = g_path_get_basename(run->folder);
    page_head(out, name);
    markup(out, "<h1>%s</h1>\n", name);
    markup(out,
           facts->simulated ? _("<p>From %s to %s UTC, in the simulated run %s.</p>\n")
                            : _("<p>From %s to %s UTC, in the run %s.</p>\n"),
           words_time(from).text, words_time(to).text, facts->id);
    for (guint i = 0; i < past_notes(past)->len; i++)
        markup(out, "<p>%s</p>\n", (const char *)past_notes(past)->pdata[i]);
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (guint i = 0; i < thinned->len; i++) {
        ThinnedSeries *series = &g_array_index(thinned, ThinnedSeries, i);
        if (series->points->len)
            g_ptr_array_add(left, series);
        else
            markup(out, _("<p>%s of %s has no numbers to plot.</p>\n"), series->series->name,
                   series->series->satellite);
    }
    g_ptr_array_sort(left, compare_series);
    markup(out, "<div class=\"plots large\">\n");
    while (left->len)
        write_plot(out, left, from, to);
    markup(out, "</div>\n%s</body></html>\n", thinned->len ? "" : _("No values were found."));
    return draft_finish(out, error);
}
