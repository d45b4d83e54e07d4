#include "report/plot_spans.h"

#include <math.h>

/* A merged span is at most this share of the whole line, which leaves about twice as many spans. */
enum { SLICES = 200, THINNED_AT = 512 };

GArray *plot_spans_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(PlotSpan));
}

static void merge(PlotSpan *span, const PlotSpan *next)
{
    span->low = fmin(span->low, next->low);
    span->high = fmax(span->high, next->high);
    span->last = next->to >= span->to ? next->last : span->last;
    span->to = fmax(span->to, next->to);
}

static void thin(GArray *spans)
{
    PlotSpan *all = (PlotSpan *)spans->data;
    double slice = (all[spans->len - 1].to - all->from) / SLICES;
    guint last = 0;
    for (guint i = 1; i < spans->len; i++) {
        if (all[i].to - all[last].from <= slice)
            merge(&all[last], &all[i]);
        else
            all[++last] = all[i];
    }
    g_array_set_size(spans, last + 1);
}

void plot_add(GArray *spans, PlotSpan span)
{
    if (!isfinite(span.from) || !isfinite(span.to) || !isfinite(span.low) || !isfinite(span.high))
        return;
    guint index = spans->len;
    while (index && g_array_index(spans, PlotSpan, index - 1).from > span.from)
        index--;
    g_array_insert_val(spans, index, span);
    if (spans->len % THINNED_AT == 0)
        thin(spans);
}

static int compare_reals(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

void plot_break_silences(GArray *spans)
{
    enum { UNUSUAL = 4, LEAST_SHARE = 40 };
    if (spans->len < 3)
        return;
    PlotSpan *all = (PlotSpan *)spans->data;
    g_autofree double *waits = g_new(double, spans->len - 1);
    for (guint i = 1; i < spans->len; i++)
        waits[i - 1] = all[i].from - all[i - 1].to;
    qsort(waits, spans->len - 1, sizeof *waits, compare_reals);
    double longest =
        fmax(UNUSUAL * waits[(spans->len - 2) * 3 / 4], (all[spans->len - 1].to - all->from) / LEAST_SHARE);
    for (guint i = 1; i < spans->len; i++)
        all[i].after_break |= all[i].from - all[i - 1].to > longest;
}
