/* One parameter of one satellite over the whole run. */
#pragma once

#include "event/event.h"
#include "report/plot.h"
#include "report/timeline_list.h"

typedef struct {
    TimelineKey key;
    const char *unit;
    GArray *spans;   /* PlotSpan, in seconds since the run's start */
    GArray *limits;  /* PlotLimit */
    GString *labels; /* as in Plot, or NULL */
    double low, high;
} TrendLine;

void trend_line_free(void *line);
/* Takes an EVENT_TREND or an EVENT_SAMPLE. */
void trend_line_take(TimelineList *lines, const Event *event, Nanos start);
/* The least and the greatest value between two times. False if the line lacks the first of them. */
bool trend_line_extremes(const TrendLine *line, double from, double to, double *low, double *high);

/* An enum's name for the value, or NULL. The caller frees it. */
char *trend_line_label(const TrendLine *line, double value);

static inline double seconds_since(Nanos start, Nanos at)
{
    return (double)(at - start) / NANOS_PER_SECOND;
}
