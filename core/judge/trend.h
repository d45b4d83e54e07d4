/* Thins a parameter's values to spans that keep their extremes, so that spikes survive and the record grows slowly.
 * Spans are short at first, and lengthen with the age of the watch and with the number of series and satellites.
 * A span also ends at a jump and at a silence, so that a plot has those at their true times. */
#pragma once

#include "dictionary/telemetry.h"
#include "event/event.h"

#include <math.h>

/* Where the EVENT_TREND of some series go. */
typedef struct {
    EventSink sink;
    int satellite;
    Nanos since;   /* when watching began */
    size_t series; /* how many share this feed */
    size_t peers;  /* how many such feeds share the record; 0 if that does not matter */
} TrendFeed;

/* One series. All zeros at first, but for its limits. */
typedef struct {
    Nanos start, end, due;
    Nanos interval; /* the longest between two values, of late */
    double low, high, last, first;
    double usual;    /* the range of its recent spans */
    int spare_spans; /* how many more may end early */
    bool open, after_break;
    TrendLimits limits;
} Trend;

/* How long a span lasts that starts at `time`. */
Nanos trend_span(const TrendFeed *feed, Nanos time);

/* The rare part of trend_add. */
void trend_turn(Trend *trend, const TrendFeed *feed, const Parameter *parameter, Nanos time, double value);

/* Adds a value, after emitting the span before it if that is over. Values that are not finite are left out. */
static inline void trend_add(Trend *trend, const TrendFeed *feed, const Parameter *parameter, Nanos time, double value)
{
    if (!trend->open || time >= trend->due || time - trend->end > trend->interval ||
        !(value >= trend->low && value <= trend->high)) {
        trend_turn(trend, feed, parameter, time, value);
        return;
    }
    trend->last = value;
    trend->end = MAX(trend->end, time);
}

/* Emits the open span, if there is one. Call it when the watch ends, and before the limits change. */
void trend_flush(Trend *trend, const TrendFeed *feed, const Parameter *parameter);
