#include "judge/trend.h"

#include "dictionary/reading_text.h"

/* A value that does not move needs fewer spans, but some, since a killed run loses the open one. */
enum { STEADY_SPANS = 8 };
/* In a larger fleet, the first spans would cost the record more than the steps do. */
enum { FEEDS_AT_FULL_RATE = 50 };

/* A jump leaves the span's range by this many times the usual range. A silence is as many intervals long. */
enum { UNUSUAL = 3 };
/* Each span that lasts its time earns one that may end at a jump, so jumps at most double the record. */
enum { MOST_SPARE_SPANS = 6 };

Nanos trend_span(const TrendFeed *feed, Nanos time)
{
    /* One feed gives at most 100 spans a second at first, and in the end one in 5 s, up to 720 series. */
    Nanos series = (Nanos)feed->series;
    Nanos shortest = MAX(NANOS_PER_SECOND, series * 10 * NANOS_PER_MILLI);
    Nanos longest = CLAMP(series * 5, 30, 3600) * NANOS_PER_SECOND;
    Nanos crowded = shortest * (Nanos)feed->peers / FEEDS_AT_FULL_RATE;
    return MAX(shortest, MIN(MAX(crowded, (time - feed->since) / 8), longest));
}

void trend_flush(Trend *trend, const TrendFeed *feed, const Parameter *parameter)
{
    if (!trend->open)
        return;
    trend->open = false;
    g_autofree char *name = parameter_full_name(parameter);
    g_autofree char *labels =
        reading_labels(parameter, (double[]){trend->low, trend->high, trend->last, trend->first}, 4);
    TrendSpan span = {name,
                      *parameter->unit ? parameter->unit : NULL,
                      trend->end - trend->start,
                      trend->low,
                      trend->high,
                      trend->last,
                      trend->first,
                      trend->after_break,
                      labels,
                      trend->limits};
    sink_emit(feed->sink, &(Event){EVENT_TREND, feed->satellite, trend->start, .trend = span});
}

/* First spans are up to a half shorter, since a whole fleet's would otherwise end at once and hold up the workers. */
static Nanos head_start(const TrendFeed *feed, const Parameter *parameter, Nanos span)
{
    enum { PHASES = 1024, STRIDE = 633 };
    return span / 2 / PHASES * (Nanos)(((size_t)feed->satellite + parameter->packet->index) * STRIDE % PHASES);
}

/* Learns how often values come, and says whether this one ends a silence. */
static bool ends_silence(Trend *trend, Nanos time)
{
    Nanos waited = time - trend->end;
    Nanos longest = trend->interval ? MAX(UNUSUAL * trend->interval, NANOS_PER_SECOND) : NANOS_NEVER;
    trend->interval = MAX(trend->interval, MIN(waited, longest));
    return waited > longest;
}

static bool is_jump(const Trend *trend, double value)
{
    return MAX(trend->low - value, value - trend->high) > UNUSUAL * MAX(trend->usual, trend->high - trend->low);
}

static void begin_span(Trend *trend, const TrendFeed *feed, const Parameter *parameter, Nanos time, double value,
                       bool after_break)
{
    Nanos span = trend_span(feed, time);
    trend->due = time + span - (trend->open ? 0 : head_start(feed, parameter, span));
    trend_flush(trend, feed, parameter);
    trend->start = trend->end = time;
    trend->low = trend->high = trend->first = trend->last = value;
    trend->after_break = after_break;
    trend->open = true;
}

/* The span has had its time. True if it goes on all the same, as its value has not moved. */
static bool renew(Trend *trend, const TrendFeed *feed, Nanos time, double value)
{
    Nanos span = trend_span(feed, time);
    trend->spare_spans = MIN(trend->spare_spans + 1, MOST_SPARE_SPANS);
    trend->usual = MAX(trend->high - trend->low, trend->usual / 2);
    trend->interval = MAX(trend->interval - trend->interval / 4, time - trend->end);
    trend->due = time + span;
    return trend->low == value && trend->high == value && time - trend->start < STEADY_SPANS * span;
}

void trend_turn(Trend *trend, const TrendFeed *feed, const Parameter *parameter, Nanos time, double value)
{
    if (!isfinite(value))
        return;
    if (!trend->open || ends_silence(trend, time)) {
        begin_span(trend, feed, parameter, time, value, true);
        return;
    }
    /* A span that was renewed is for one value alone. */
    bool moves = value < trend->low || value > trend->high;
    bool over = time >= trend->due ? !renew(trend, feed, time, value)
                                   : moves && trend->due - trend->start > trend_span(feed, time);
    if (!over && trend->spare_spans && is_jump(trend, value)) {
        trend->spare_spans--;
        over = true;
    }
    if (over) {
        begin_span(trend, feed, parameter, time, value, false);
        return;
    }
    trend->low = MIN(trend->low, value);
    trend->high = MAX(trend->high, value);
    trend->last = value;
    trend->end = MAX(trend->end, time);
}
