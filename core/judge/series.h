/* A parameter's values in one window, for a plot: bounded in size, with every spike kept. */
#pragma once

#include "event/event.h"

/* All zeros at first. */
typedef struct {
    SeriesPoint *points;
    size_t count;
} Series;

/* `span` is the window's length in seconds, or 0 for one without end, of which only the last values are kept. */
void series_add(Series *series, double span, SeriesPoint point);
void series_clear(Series *series);
