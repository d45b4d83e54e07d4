/* Thins a parameter's values to spans that keep their extremes, so that spikes survive and the record grows slowly.
 * Spans are short at first, and lengthen with the age of the watch and with the number of series and satellites. */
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

/* One series. All zeros at first. */
typedef struct {
    Nanos start, end, due;
    double low, high, last;
    bool open;
} Trend;

/* How long a span lasts that starts at `time`. */
Nanos trend_span(const TrendFeed *feed, Nanos time);

/* The rare part of trend_add. */
void trend_turn(Trend *trend, const TrendFeed *feed, const Parameter *parameter, Nanos time, double value);

/* Adds a value, after emitting the span before it if that is over. Values that are not finite are left out. */
static inline void trend_add(Trend *trend, const TrendFeed *feed, const Parameter *parameter, Nanos time, double value)
{
    if (!trend->open || time >= trend->due || !isfinite(value)) {
        trend_turn(trend, feed, parameter, time, value);
        return;
    }
    trend->low = MIN(trend->low, value);
    trend->high = MAX(trend->high, value);
    trend->last = value;
    trend->end = MAX(trend->end, time);
}

/* Emits the open span, if there is one. Call it when the watch ends. */
void trend_flush(Trend *trend, const TrendFeed *feed, const Parameter *parameter);
