/* Rules on how a value moves over time: slope, monotonic and integral. */
#include "signal_rule.h"

#include <math.h>
#include <satrun/options.h>

typedef struct {
    const char *name;
    double seconds;
} TimeUnit;

/* Reads `unit=`, and the range that must then be the only word left. */
static SatrunStatus read_range_and_unit(Signal *signal, const SatrunRuleSetup *setup, const TimeUnit **unit)
{
    static const TimeUnit units[] = {{"s", 1}, {"min", 60}, {"h", 3600}, {NULL, 0}};
    const char *name = signal_take_named(signal, "unit");
    *unit = units;
    while (name && (*unit)->name && strcasecmp((*unit)->name, name) != 0)
        ++*unit;
    if (!(*unit)->name)
        return satrun_fail(signal->host, "unit '%s': wanted s, min or h", name);
    if (signal_expect_words(signal, 1, 1) || signal_add_band(signal, setup, signal->words[0]))
        return SATRUN_FAILED;
    if (signal->bands[0].form != BAND_RANGE && signal->bands[0].form != BAND_AROUND)
        return satrun_fail(signal->host, "'%s' is no range, as in %s", signal->words[0], signal->type->form);
    return SATRUN_OK;
}

static SatrunVerdict judge_range(const Signal *signal, double result)
{
    if (isnan(result))
        return SATRUN_NOT_A_NUMBER;
    return band_has_number(&signal->bands[0], result) ? SATRUN_TRUE : SATRUN_FALSE;
}

/* slope */

/* A least-squares line, as sums about the means, which lose no digits over a long window. */
typedef struct {
    double count, mean_time, mean_value, time_time, time_value;
    int64_t since;
} Fit;

/* A moving span is cut into parts, and the oldest part goes once the others cover the span without it. */
enum { PARTS = 16, MAX_PARTS = PARTS + 2 };

typedef struct {
    Signal signal;
    const TimeUnit *unit;
    int64_t span; /* 0 for the whole window */
    Number origin;
    Fit parts[MAX_PARTS], total;
    size_t part_count;
} Slope;

static void fit_merge(Fit *fit, const Fit *more)
{
    double share = more->count / (fit->count + more->count), weight = fit->count * share;
    double time = more->mean_time - fit->mean_time, value = more->mean_value - fit->mean_value;
    fit->since = fit->count == 0 ? more->since : fit->since;
    fit->count += more->count;
    fit->mean_time += time * share;
    fit->mean_value += value * share;
    fit->time_time += more->time_time + time * time * weight;
    fit->time_value += more->time_value + time * value * weight;
}

static SatrunStatus slope_configure(Signal *signal, const SatrunRuleSetup *setup)
{
    Slope *slope = (Slope *)signal;
    Number span = 0;
    if (signal_read_number(signal, "over_s", signal_take_named(signal, "over_s"), 0.001, &span))
        return SATRUN_FAILED;
    slope->span = llroundl(span * SATRUN_SECOND);
    signal->whole_window = !slope->span;
    return read_range_and_unit(signal, setup, &slope->unit);
}

static void slope_restart(Signal *signal)
{
    Slope *slope = (Slope *)signal;
    slope->part_count = 0;
    slope->total = (Fit){0};
}

static double slope_result(const Slope *slope)
{
    return slope->total.time_value / slope->total.time_time * slope->unit->seconds;
}

static void slope_slide(Slope *slope, const Fit *point)
{
    while (slope->part_count > 1 && point->since - slope->parts[1].since >= slope->span &&
           slope->total.count - slope->parts[0].count + 1 >= MIN_PACKETS) {
        memmove(slope->parts, slope->parts + 1, --slope->part_count * sizeof(Fit));
        slope->total = (Fit){0};
        for (size_t i = 0; i < slope->part_count; i++)
            fit_merge(&slope->total, &slope->parts[i]);
    }
    if (!slope->part_count || (slope->part_count < MAX_PARTS &&
                               point->since - slope->parts[slope->part_count - 1].since > slope->span / PARTS))
        slope->parts[slope->part_count++] = *point;
    else
        fit_merge(&slope->parts[slope->part_count - 1], point);
}

static SatrunVerdict slope_add(Signal *signal, const SatrunSample *sample)
{
    (void)sample;
    Slope *slope = (Slope *)signal;
    if (slope->total.count == 0)
        slope->origin = signal->number;
    Fit point = {1,           seconds(signal->time - signal->start), (double)(signal->number - slope->origin), 0, 0,
                 signal->time};
    if (slope->span)
        slope_slide(slope, &point);
    fit_merge(&slope->total, &point);
    if (!slope->span || slope->total.count < MIN_PACKETS || signal->time - slope->total.since < slope->span)
        return SATRUN_UNDECIDED;
    return judge_range(signal, slope_result(slope));
}

static SatrunVerdict slope_conclude(Signal *signal, int64_t end)
{
    (void)end;
    return judge_range(signal, slope_result((Slope *)signal));
}

static void slope_describe(Signal *signal)
{
    const Slope *slope = (Slope *)signal;
    if (slope->total.time_time > 0)
        signal_say(signal, "the slope was %.6g per %s from %.6g s to %.6g s, ending at %s", slope_result(slope),
                   slope->unit->name, shown_seconds(slope->total.since - signal->start),
                   shown_seconds(signal->time - signal->start), signal_value(signal).text);
}

static const SignalType slope_type = {
    .size = sizeof(Slope),
    .form = SATRUN_MESSAGE("LOW..HIGH, or LOW..HIGH|unit=min|over_s=60"),
    .numeric = true,
    .follows_steps = true,
    .configure = slope_configure,
    .restart = slope_restart,
    .add = slope_add,
    .conclude = slope_conclude,
    .describe = slope_describe,
};

SIGNAL_RULE(slope, 1, SATRUN_MESSAGE("the least-squares slope is within a range"),
            "LOW..HIGH: the range\nunit=s|min|h: the slope is per this time (default s)\n"
            "over_s=SECONDS: judge each packet, over so long a past (default: the whole window, at its end)",
            "0.5..2|unit=min");

/* monotonic */

/* A falling value is judged as its negative. */
typedef struct {
    Signal signal;
    int sign;
    Number tolerance, first, furthest;
    int64_t furthest_time;
    bool started, turned;
} Monotonic;

static SatrunStatus monotonic_configure(Signal *signal, const SatrunRuleSetup *setup)
{
    (void)setup;
    Monotonic *rule = (Monotonic *)signal;
    if (signal_read_number(signal, "tolerance", signal_take_named(signal, "tolerance"), 0, &rule->tolerance) ||
        signal_expect_words(signal, 1, 1))
        return SATRUN_FAILED;
    rule->sign = (strcasecmp(signal->words[0], "rising") == 0) - (strcasecmp(signal->words[0], "falling") == 0);
    signal->whole_window = true;
    return rule->sign ? SATRUN_OK : satrun_fail(signal->host, "'%s': wanted rising or falling", signal->words[0]);
}

static void monotonic_restart(Signal *signal)
{
    Monotonic *rule = (Monotonic *)signal;
    rule->started = rule->turned = false;
}

static bool is_beyond(const Monotonic *rule, Number ahead, Number behind)
{
    Number lead = (ahead - behind) * rule->sign;
    return lead > rule->tolerance && (rule->tolerance == 0 || lead > rule->tolerance + number_slack(ahead, behind));
}

static SatrunVerdict monotonic_add(Signal *signal, const SatrunSample *sample)
{
    (void)sample;
    Monotonic *rule = (Monotonic *)signal;
    if (!rule->started)
        rule->first = rule->furthest = signal->number;
    rule->started = true;
    if ((signal->number - rule->furthest) * rule->sign >= 0) {
        rule->furthest = signal->number;
        rule->furthest_time = signal->time;
    }
    rule->turned = is_beyond(rule, rule->furthest, signal->number);
    return rule->turned ? SATRUN_FALSE : SATRUN_UNDECIDED;
}

/* A frozen sensor never turns back either, so the value must also have moved. */
static SatrunVerdict monotonic_conclude(Signal *signal, int64_t end)
{
    (void)end;
    const Monotonic *rule = (Monotonic *)signal;
    return is_beyond(rule, signal->number, rule->first) ? SATRUN_TRUE : SATRUN_FALSE;
}

static void monotonic_describe(Signal *signal)
{
    const Monotonic *rule = (Monotonic *)signal;
    if (rule->turned)
        signal_say(signal, "it turned back from %s at %.6g s to %s at %.6g s", number_phrase(rule->furthest).text,
                   shown_seconds(rule->furthest_time - signal->start), signal_value(signal).text,
                   shown_seconds(signal->time - signal->start));
    else if (rule->started)
        signal_say(signal,
                   signal->verdict == SATRUN_FALSE ? SATRUN_MESSAGE("it went only from %s to %s")
                                                   : SATRUN_MESSAGE("it went from %s to %s"),
                   number_phrase(rule->first).text, signal_value(signal).text);
}

static const SignalType monotonic_type = {
    .size = sizeof(Monotonic),
    .form = SATRUN_MESSAGE("rising, falling, or rising|tolerance=0.1"),
    .numeric = true,
    .follows_steps = true,
    .configure = monotonic_configure,
    .restart = monotonic_restart,
    .add = monotonic_add,
    .conclude = monotonic_conclude,
    .describe = monotonic_describe,
};

SIGNAL_RULE(monotonic, 1, SATRUN_MESSAGE("the value moves one way for the whole window"),
            "rising or falling\ntolerance=N: how far it may turn back (default 0)", "rising|tolerance=0.1");

/* integral */

typedef struct {
    Signal signal;
    const TimeUnit *unit;
    Number area, previous; /* the area is in value x nanoseconds */
    int64_t reached;
} Integral;

static SatrunStatus integral_configure(Signal *signal, const SatrunRuleSetup *setup)
{
    signal->whole_window = true;
    return read_range_and_unit(signal, setup, &((Integral *)signal)->unit);
}

static void integral_restart(Signal *signal)
{
    Integral *integral = (Integral *)signal;
    integral->area = 0;
    integral->reached = signal->start;
}

/* Trapezoids between packets; the first and last values hold out to the window's edges. */
static void integral_reach(Integral *integral, int64_t time)
{
    Number value = integral->signal.number;
    Number mean = integral->signal.packets == 1 ? value : (integral->previous + value) / 2;
    integral->area += mean * (Number)(time - integral->reached);
    integral->previous = value;
    integral->reached = time;
}

static SatrunVerdict integral_add(Signal *signal, const SatrunSample *sample)
{
    (void)sample;
    integral_reach((Integral *)signal, signal->time);
    return SATRUN_UNDECIDED;
}

static double integral_result(const Integral *integral)
{
    return (double)(integral->area / SATRUN_SECOND / integral->unit->seconds);
}

static SatrunVerdict integral_conclude(Signal *signal, int64_t end)
{
    integral_reach((Integral *)signal, end);
    return judge_range(signal, integral_result((Integral *)signal));
}

static void integral_describe(Signal *signal)
{
    const Integral *integral = (Integral *)signal;
    signal_say(signal, "the integral was %.6g (value x %s) over %.6g s", integral_result(integral),
               integral->unit->name, shown_seconds(integral->reached - signal->start));
}

static const SignalType integral_type = {
    .size = sizeof(Integral),
    .form = SATRUN_MESSAGE("LOW..HIGH, or LOW..HIGH|unit=h"),
    .numeric = true,
    .configure = integral_configure,
    .restart = integral_restart,
    .add = integral_add,
    .conclude = integral_conclude,
    .describe = integral_describe,
};

SIGNAL_RULE(integral, 1, SATRUN_MESSAGE("the integral over the whole window is within a range"),
            "LOW..HIGH: the range\nunit=s|min|h: the unit of time (default s; h makes amps into amp-hours)",
            "9.5..10.5|unit=h");
