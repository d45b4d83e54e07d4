#include "judge/trend.h"

/* A value that does not move needs fewer spans, but some, since a killed run loses the open one. */
enum { STEADY_SPANS = 8 };
/* In a larger fleet, the first spans would cost the record more than the steps do. */
enum { FEEDS_AT_FULL_RATE = 50 };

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
    TrendSpan span = {
        name,       *parameter->unit ? parameter->unit : NULL, trend->end - trend->start, trend->low, trend->high,
        trend->last};
    sink_emit(feed->sink, &(Event){EVENT_TREND, feed->satellite, trend->start, .trend = span});
}

/* First spans are up to a half shorter, since a whole fleet's would otherwise end at once and hold up the workers. */
static Nanos head_start(const TrendFeed *feed, const Parameter *parameter, Nanos span)
{
    enum { PHASES = 1024, STRIDE = 633 };
    return span / 2 / PHASES * (Nanos)(((size_t)feed->satellite + parameter->packet->index) * STRIDE % PHASES);
}

void trend_turn(Trend *trend, const TrendFeed *feed, const Parameter *parameter, Nanos time, double value)
{
    if (!isfinite(value))
        return;
    Nanos span = trend_span(feed, time);
    bool steady = trend->open && trend->low == value && trend->high == value;
    /* A span does not reach across a silence, which a plot should show. */
    if (steady && time - trend->end < span && time - trend->start < STEADY_SPANS * span) {
        trend->end = time;
        trend->due = time + span;
        return;
    }
    Nanos due = time + span - (trend->open ? 0 : head_start(feed, parameter, span));
    trend_flush(trend, feed, parameter);
    *trend = (Trend){time, time, due, value, value, value, true};
}
