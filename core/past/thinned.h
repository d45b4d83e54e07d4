/* A past that is small enough to plot, with every spike and every break. */
#pragma once

#include "past/past.h"

#include <jansson.h>

typedef struct {
    Nanos at;
    double value; /* NaN for a break */
} PastPoint;

typedef struct {
    const PastSeries *series;
    const Parameter *parameter;
    GArray *points; /* values that it really had: of each slice of time the first, least, greatest and last */
} ThinnedSeries;

/* Reads the past in `slices` slices of the time from `from` to `to`. Gives an array of ThinnedSeries. */
GArray *past_thin(Past *past, Nanos from, Nanos to, size_t slices);
/* As docs/traffic.md describes it. */
json_t *past_json(const Past *past, const GArray *thinned, Nanos from, Nanos to);
