/* The values of a plot's line, in memory that does not grow with their number. */
#pragma once

#include "codec/basics.h"

/* All values from one time to another, in seconds. `first` is NaN where it is not known. */
typedef struct {
    double from, to;
    double low, high, first, last;
    bool after_break; /* no line leads to it */
} PlotSpan;

static inline PlotSpan plot_point(double seconds, double value, bool after_break)
{
    return (PlotSpan){seconds, seconds, value, value, value, value, after_break};
}

GArray *plot_spans_new(void);
/* Keeps the spans in the order of time. Where they get many, it merges neighbours that a plot cannot tell apart, so
 * spikes and silences stay. A span that is not finite is left out. */
void plot_add(GArray *spans, PlotSpan span);
/* For points that do not say where they break off: breaks the line where far fewer came than elsewhere. */
void plot_break_silences(GArray *spans);
