/* Thins a parameter's values to spans that keep their extremes, so that spikes survive and the record grows slowly.
 * Spans are short at first, and lengthen with the age of the watch and with the number of series. */
#pragma once

#include "dictionary/telemetry.h"
#include "judge/event.h"

/* Where the EVENT_TREND of some series go. */
typedef struct {
    EventSink sink;
    int satellite;
    Nanos since;   /* when watching began */
    size_t series; /* how many share this feed */
} TrendFeed;

/* One series. All zeros at first. */
typedef struct {
    Nanos start, end, due;
    double low, high, last;
    bool open;
} Trend;

/* How long a span lasts that starts at `time`. */
Nanos trend_span(const TrendFeed *feed, Nanos time);

/* Adds a value, after emitting the span before it if that is over. Values that are not finite are left out. */
void trend_add(Trend *trend, const TrendFeed *feed, const Parameter *parameter, Nanos time, double value);
/* Emits the open span, if there is one. Call it when the watch ends. */
void trend_flush(Trend *trend, const TrendFeed *feed, const Parameter *parameter);
