/* One parameter's raw values in a packet history: first those from before the command, then those from after it. */
#pragma once

#include "learn/packet_history.h"

typedef struct {
    const Parameter *parameter;
    size_t before, count;
    const CachedPacket *packets[SIDE_COUNT * PACKET_HISTORY_MOST_FRAMES];
    uint64_t keys[SIDE_COUNT * PACKET_HISTORY_MOST_FRAMES]; /* equal for values that a criterion cannot tell apart */
    double raws[SIDE_COUNT * PACKET_HISTORY_MOST_FRAMES];   /* NaN for text and bytes */
} Trace;

typedef struct {
    double low, high;
} Band;

void trace_read(Trace *trace, const PacketHistory *history, const Parameter *parameter);
Reading trace_reading(const Trace *trace, size_t index);

/* These take the values from `first` up to `end`. */

size_t trace_changes(const Trace *trace, size_t first, size_t end);
/* Whether it never turns round. */
bool trace_is_monotonic(const Trace *trace, size_t first, size_t end);
bool trace_is_finite(const Trace *trace, size_t first, size_t end);
Band trace_band(const Trace *trace, size_t first, size_t end);
double trace_largest_jump(const Trace *trace, size_t first, size_t end);
/* The converted values that a raw band stands for. NaN where the conversion gives none. */
Band trace_convert(const Trace *trace, Band raw);
/* Words them: one value, "varies between 3.2 V and 3.4 V", "rises from 1 to 5" or "SAFE, then ARMED".
 * The caller frees it. */
char *trace_describe(const Trace *trace, size_t first, size_t end);

static inline double band_width(Band band)
{
    return band.high - band.low;
}

static inline bool band_holds(Band band, double value)
{
    return value >= band.low && value <= band.high;
}

/* Negative if they overlap. */
static inline double band_gap(Band first, Band second)
{
    return MAX(first.low - second.high, second.low - first.high);
}
