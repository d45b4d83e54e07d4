/* Plots as inline SVG, which needs no script and prints. */
#pragma once

#include "report/markup.h"
#include "report/run_summary.h"

/* The style sheet has this many colours and dashes. */
enum { PLOT_MOST_LINES = 6 };

typedef struct {
    const char *label; /* for the legend, or NULL */
    GArray *points;    /* SeriesPoint, in the order of time */
    bool cloud;        /* the points, in any order, are many satellites': only their range is drawn */
} PlotLine;

typedef struct {
    const char *title, *unit;
    const PlotLine *lines;
    size_t line_count;
    double end;         /* the time axis covers 0 to this many seconds, and all points */
    const char *origin; /* what happened at 0, or NULL */
    double low, high;   /* thresholds, or NaN */
    const GArray *gaps; /* Gap, on the clock of `start`; or NULL */
    Nanos start;
} Plot;

/* Draws the least and the greatest value in each column, however many points fall into it. */
void plot_write(Draft *out, const Plot *plot);
