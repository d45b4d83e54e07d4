#include "report/trend_line.h"

#include <math.h>
#include <string.h>

enum { MOST_LIMITS = 64, MOST_LABEL_BYTES = 1000 };
/* For records that do not say where a trend breaks off. */
#define LEAST_SILENCE_S 3.0

void trend_line_free(void *pointer)
{
    TrendLine *line = pointer;
    g_array_unref(line->spans);
    g_array_unref(line->limits);
    if (line->labels)
        g_string_free(line->labels, TRUE);
    g_free(line);
}

static void add_labels(TrendLine *line, const char *labels)
{
    line->labels = line->labels ? line->labels : g_string_new("|");
    g_auto(GStrv) list = g_strsplit(labels, "|", -1);
    for (char **label = list; *label && line->labels->len < MOST_LABEL_BYTES; label++) {
        g_autofree char *between_bars = g_strconcat("|", *label, "|", NULL);
        if (!strstr(line->labels->str, between_bars))
            g_string_append(line->labels, between_bars + 1);
    }
}

/* A limit goes on through a silence, if it held until then. `reached` is where the line had got to. */
static void add_limit(TrendLine *line, const PlotSpan *span, double reached, double value, bool yellow)
{
    if (!isfinite(value))
        return;
    for (guint i = line->limits->len; i-- > 0;) {
        PlotLimit *limit = &g_array_index(line->limits, PlotLimit, i);
        if (limit->value == value && limit->yellow == yellow && (!span->after_break || limit->to >= reached)) {
            limit->to = fmax(limit->to, span->to);
            return;
        }
    }
    if (line->limits->len < MOST_LIMITS)
        g_array_append_vals(line->limits, &(PlotLimit){span->from, span->to, value, yellow}, 1);
}

static PlotSpan span_of(const Event *event, Nanos start, double reached)
{
    const TrendSpan *trend = &event->trend;
    double from = seconds_since(start, event->at), to = from + seconds_since(0, MAX(trend->span, 0));
    PlotSpan span = {from, to, trend->low, trend->high, trend->first, trend->last, trend->after_break};
    if (isnan(span.first)) {
        span.first = span.low == span.high ? span.low : NAN;
        span.after_break = from - reached > LEAST_SILENCE_S;
    }
    return span;
}

static TrendLine *line_of(TimelineList *lines, int satellite, const char *parameter, const char *unit)
{
    TrendLine *line = timeline_entry(lines, satellite, parameter, sizeof *line);
    if (!line->spans)
        *line = (TrendLine){line->key,        timeline_keep(lines, unit),
                            plot_spans_new(), g_array_new(FALSE, FALSE, sizeof(PlotLimit)),
                            .low = INFINITY,  .high = -INFINITY};
    return line;
}

static void add_span(TrendLine *line, PlotSpan span)
{
    line->low = MIN(line->low, span.low);
    line->high = MAX(line->high, span.high);
    plot_add(line->spans, span);
}

static void take_span(TimelineList *lines, const Event *event, Nanos start)
{
    const TrendSpan *trend = &event->trend;
    TrendLine *line = line_of(lines, event->satellite, trend->parameter, trend->unit);
    double reached = line->spans->len ? g_array_index(line->spans, PlotSpan, line->spans->len - 1).to : 0;
    PlotSpan span = span_of(event, start, reached);
    add_limit(line, &span, reached, trend->limits.red_high, false);
    add_limit(line, &span, reached, trend->limits.red_low, false);
    add_limit(line, &span, reached, trend->limits.yellow_high, true);
    add_limit(line, &span, reached, trend->limits.yellow_low, true);
    if (trend->labels)
        add_labels(line, trend->labels);
    add_span(line, span);
}

void trend_line_take(TimelineList *lines, const Event *event, Nanos start)
{
    const RecordedValue *sample = &event->sample;
    if (event->kind == EVENT_TREND && isfinite(event->trend.low) && isfinite(event->trend.high))
        take_span(lines, event, start);
    /* Nothing is known of the time between two recorded values, so no line joins them. */
    if (event->kind == EVENT_SAMPLE && isfinite(sample->value))
        add_span(line_of(lines, event->satellite, sample->parameter, sample->unit),
                 plot_point(seconds_since(start, event->at), sample->value, true));
}

bool trend_line_extremes(const TrendLine *line, double from, double to, double *low, double *high)
{
    bool covered = false;
    *low = INFINITY;
    *high = -INFINITY;
    for (guint i = 0; i < line->spans->len; i++) {
        const PlotSpan *span = &g_array_index(line->spans, PlotSpan, i);
        /* A span's end is a sum, and may be a hair short. */
        if (span->to + 1e-6 < from || span->from > to)
            continue;
        covered |= span->from <= from;
        *low = fmin(*low, span->low);
        *high = fmax(*high, span->high);
    }
    return covered;
}

char *trend_line_label(const TrendLine *line, double value)
{
    Words key = words_format("|%.0f=", value);
    const char *found = line->labels ? strstr(line->labels->str, key.text) : NULL;
    return found ? g_strndup(found + strlen(key.text), strcspn(found + strlen(key.text), "|")) : NULL;
}
