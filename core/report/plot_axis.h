/* A plot's axes: their ranges, ticks and labels. */
#pragma once

#include "report/markup.h"

/* In the picture's own measures. */
enum { PLOT_WIDTH = 440, PLOT_HEIGHT = 190, PLOT_RIGHT = 424, PLOT_TOP = 22, PLOT_BOTTOM = 166, PLOT_LETTER = 8 };

typedef struct {
    double least, greatest;
    double from, to; /* in the picture */
    bool fractions;  /* some value is not a whole number */
} Axis;

void axis_cover(Axis *axis, double value);
/* Adds this share of its range at each end. */
void axis_widen(Axis *axis, double share);
double axis_place(const Axis *axis, double value);

/* Writes the ticks of `y`, as numbers or by `labels` (see Plot), and moves the start of `x` to make room for them. */
void axis_write_values(Draft *out, const Axis *y, const char *labels, Axis *x);
/* With a `start`, the ticks are times of day in UTC; with 0, they count from 0. */
void axis_write_times(Draft *out, const Axis *x, Nanos start);
