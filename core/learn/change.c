#include "learn/change.h"

#include <math.h>

/* A state may pass through others on its way. */
enum { MOST_STAGES = 3 };
/* Fewer values than this say little about how wide the noise is. */
enum { ENOUGH_VALUES = 10 };
/* In widths of the noise: the gap that makes a step if it came at once, and if it came by degrees. */
static const double SUDDEN_GAP = 0.75, GRADUAL_GAP = 3;

static const Band NO_BAND = {NAN, NAN};

/* Splits at punctuation, digits and capitals. */
static bool has_word(const char *name, const char *const *words)
{
    char word[16];
    for (size_t length = 0;; name++) {
        if (!g_ascii_isalpha(*name) || (length && g_ascii_isupper(*name) && g_ascii_islower(name[-1]))) {
            word[length] = '\0';
            if (g_strv_contains(words, word))
                return true;
            length = 0;
        }
        if (!*name)
            return false;
        if (g_ascii_isalpha(*name) && length < sizeof word - 1)
            word[length++] = g_ascii_tolower(*name);
    }
}

bool parameter_sounds_like_clock(const Parameter *parameter)
{
    static const char *const WORDS[] = {"time",  "timestamp", "uptime",   "clock",   "second", "seconds",    "sec",
                                        "secs",  "minute",    "minutes",  "hour",    "hours",  "subseconds", "day",
                                        "days",  "week",      "tick",     "ticks",   "met",    "utc",        "obt",
                                        "epoch", "seq",       "sequence", "elapsed", "crc",    "checksum",   NULL};
    static const char *const UNITS[] = {"s", "ms", "us", "min", "h", "d", NULL};
    return conversion_kind(parameter->conversion) != CONVERSION_ENUM &&
           (has_word(parameter->name, WORDS) || g_strv_contains(UNITS, parameter->unit));
}

bool parameter_sounds_like_counter(const Parameter *parameter)
{
    static const char *const WORDS[] = {"count",    "counter",  "cnt",    "ctr",  "accepted", "rejected",
                                        "received", "commands", "errors", "sent", NULL};
    return parameter->field.type == FIELD_COUNTER || has_word(parameter->name, WORDS);
}

static bool is_state(const Parameter *parameter)
{
    return !field_is_number(&parameter->field) || conversion_kind(parameter->conversion) == CONVERSION_ENUM ||
           parameter->field.bit_length == 1;
}

bool parameter_is_measured(const Parameter *parameter)
{
    return !is_state(parameter) && parameter->field.type != FIELD_COUNTER &&
           (parameter->field.type == FIELD_FLOAT || parameter->conversion || *parameter->unit);
}

static size_t first_change(const Trace *trace)
{
    size_t index = trace->before;
    while (trace->keys[index] == trace->keys[0])
        index++;
    return index;
}

/* Where the values from after the command start to be the last one. */
static size_t final_run(const Trace *trace)
{
    size_t first = trace->count - 1;
    while (first > trace->before && trace->keys[first - 1] == trace->keys[first])
        first--;
    return first;
}

static Band widen(Band band, double margin)
{
    return (Band){band.low - margin, band.high + margin};
}

static double least_step(const Trace *trace)
{
    return field_is_integer(&trace->parameter->field);
}

static size_t first_within(const Trace *trace, Band band)
{
    size_t index = trace->before;
    while (!band_holds(band, trace->raws[index]))
        index++;
    return index;
}

/* Room for the next time's noise, but never more than half of the way back to where it was. */
static Band band_around(Band level, double noise, double gap)
{
    return widen(level, MIN(gap / 2, MAX(2 * noise, gap / 10)));
}

static Change find_noisy_pulse(const Trace *trace, Band before, double noise, double doubt)
{
    Band after = trace_band(trace, trace->before, trace->count);
    double peak = after.high - before.high > before.low - after.low ? after.high : after.low;
    double gap = band_gap(before, (Band){peak, peak});
    Band band = widen((Band){peak, peak}, gap / 2);
    size_t arrival = first_within(trace, widen(band, MAX(-gap, 0)));
    /* One value alone may be a glitch. */
    if (gap > 2 * GRADUAL_GAP * noise * doubt && arrival + 2 < trace->count &&
        band_holds(band, trace->raws[arrival + 1]) && band_holds(widen(before, noise), trace->raws[trace->count - 1]))
        return (Change){CHANGE_CHANGED, SHAPE_PULSE, arrival, .band = band};
    return (Change){.kind = CHANGE_NOISE};
}

/* How far it would have gone by the value at `index`, had it kept its course from before the command. */
static double drift_until(const Trace *trace, size_t index)
{
    size_t half = trace->before / 2, apart = trace->before - half;
    double rise = 0;
    for (size_t i = 0; i < half; i++)
        rise += trace->raws[apart + i] - trace->raws[i];
    return rise / half / apart * (index + 1 - trace->before);
}

/* Sets the values from before the command against the last quarter of those after it. */
static Change find_step(const Trace *trace)
{
    size_t after = trace->count - trace->before, tail = trace->count - MIN(after, MAX(after / 4, 2));
    Band before = trace_band(trace, 0, trace->before), level = trace_band(trace, tail, trace->count);
    double noise = MAX(MAX(band_width(before), band_width(level)), least_step(trace)), gap = band_gap(before, level);
    double doubt = MAX(1, pow((double)ENOUGH_VALUES / trace->before, 2));
    if (gap <= 0)
        return find_noisy_pulse(trace, before, MAX(band_width(before), least_step(trace)), doubt);

    double jump = trace_largest_jump(trace, trace->before - 1, MIN(tail + 1, trace->count));
    bool sudden = jump >= gap && jump > 1.5 * trace_largest_jump(trace, 0, trace->before);
    double drift = drift_until(trace, tail) * (level.low > before.high ? 1 : -1);
    if (gap - MAX(drift, 0) <= (sudden ? SUDDEN_GAP : GRADUAL_GAP) * noise * doubt)
        return (Change){.kind = band_width(before) ? CHANGE_DRIFT : CHANGE_UNSETTLED};
    /* A ramp covers as much ground in each quarter, however steep it is. */
    if (!sudden && trace_changes(trace, tail, trace->count) && trace_is_monotonic(trace, tail - 1, trace->count) &&
        band_width(trace_band(trace, tail - 1, trace->count)) * 8 > gap)
        return (Change){.kind = CHANGE_UNSETTLED};
    Band band = band_around(level, noise, gap);
    return (Change){CHANGE_CHANGED, SHAPE_LEVEL, first_within(trace, band), .band = band};
}

static Change find_in_moving(const Trace *trace)
{
    const Parameter *parameter = trace->parameter;
    if (is_state(parameter) || !trace_is_finite(trace, 0, trace->count))
        return (Change){.kind = CHANGE_RESTLESS};
    bool one_way = trace_is_monotonic(trace, 0, trace->before), measured = parameter_is_measured(parameter);
    if (parameter->field.type == FIELD_COUNTER || (one_way && (!measured || parameter_sounds_like_clock(parameter))))
        return (Change){.kind = CHANGE_CLOCK};
    return find_step(trace);
}

static Change find_pulse(const Trace *trace, size_t changes)
{
    size_t arrival = first_change(trace);
    bool slight = fabs(trace->raws[arrival] - trace->raws[0]) <= 2;
    if (changes == 2 && !parameter_is_measured(trace->parameter))
        return (Change){CHANGE_CHANGED, SHAPE_PULSE, arrival, true, slight || is_state(trace->parameter), NO_BAND};
    if (is_state(trace->parameter) || !trace_is_finite(trace, 0, trace->count))
        return (Change){.kind = CHANGE_UNSETTLED};
    return find_step(trace);
}

/* It stood still until the command, and ended somewhere else. */
static Change find_move(const Trace *trace, size_t changes)
{
    const Parameter *parameter = trace->parameter;
    double from = trace->raws[0], to = trace->raws[trace->count - 1], step = to - from;
    Change change = {CHANGE_CHANGED, SHAPE_STATE, final_run(trace), true, true, NO_BAND};
    if (is_state(parameter) || !trace_is_finite(trace, 0, trace->count))
        return changes <= MOST_STAGES ? change : (Change){.kind = CHANGE_UNSETTLED};
    bool measured = parameter_is_measured(parameter);
    if (parameter_sounds_like_clock(parameter) && step > 0 && (step == 1 || step < from / 4 || changes > 1))
        return (Change){.kind = CHANGE_CLOCK};
    if (parameter_sounds_like_counter(parameter) && !measured) {
        /* Of several rises, the later ones may have other causes. */
        change.shape = changes > 1 && to != 0 ? SHAPE_RUN : SHAPE_COUNT;
        change.arrival = change.shape == SHAPE_RUN ? first_change(trace) : change.arrival;
        change.slight = to != 0;
        return change;
    }
    if (changes > 1 && (measured || changes > MOST_STAGES))
        return find_step(trace);
    if (measured && fabs(step) <= least_step(trace))
        return (Change){.kind = CHANGE_DRIFT};
    change.slight = fabs(step) <= 2 * least_step(trace);
    if (measured) {
        change.shape = SHAPE_LEVEL;
        change.band = band_around((Band){to, to}, least_step(trace), fabs(step));
    }
    return change;
}

Change change_find(const Trace *trace)
{
    if (!trace->before || trace->before == trace->count)
        return (Change){.kind = CHANGE_TOO_FEW};
    if (trace_changes(trace, 0, trace->before))
        return find_in_moving(trace);
    size_t changes = trace_changes(trace, trace->before - 1, trace->count);
    if (!changes)
        return (Change){.kind = CHANGE_SAME};
    /* After one packet alone, a clock looks like anything else. */
    if (trace->before < 2)
        return (Change){.kind = CHANGE_TOO_FEW};
    return trace->keys[trace->count - 1] == trace->keys[0] ? find_pulse(trace, changes) : find_move(trace, changes);
}
