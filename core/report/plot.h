/* Plots as inline SVG, which needs no script and prints. */
#pragma once

#include "report/markup.h"
#include "report/plot_spans.h"

/* The style sheet has this many colours and dashes. */
enum { PLOT_MOST_LINES = 6 };

typedef struct {
    const char *label;   /* for the legend, or NULL */
    const GArray *spans; /* PlotSpan */
    bool cloud;          /* the spans, in any order, are many satellites': only their range is drawn */
} PlotLine;

/* A level line, for the time in which it held. */
typedef struct {
    double from, to, value;
    bool yellow;
} PlotLimit;

typedef enum { PLOT_COMMAND, PLOT_ALARM, PLOT_GAP } PlotMarkKind;

typedef struct {
    PlotMarkKind kind;
    double from, to; /* only a gap has an end */
    const char *label;
} PlotMark;

/* Only the title and the lines are needed. */
typedef struct {
    const char *title, *unit;
    const PlotLine *lines;
    size_t line_count;
    Nanos start;          /* second 0, which makes the time axis UTC */
    double end;           /* the time axis covers 0 to this many seconds, and all points */
    const char *origin;   /* without a `start`: what happened at 0 */
    const char *labels;   /* an enum's: "0=SAFE|1=ARMED" */
    const GArray *limits; /* PlotLimit */
    const GArray *marks;  /* PlotMark */
    const char *anchor;
    const char *about; /* whose it is, for a figure that may be printed apart from its heading */
    bool routine;      /* it is not printed */
} Plot;

/* A line joins the values, and a shade covers the range between two that it joins. */
void plot_write(Draft *out, const Plot *plot);
