#include "judge/limit_watch.h"
#include "dictionary/quick_decode.h"
#include "dictionary/reading_text.h"
#include "judge/trend.h"

/* A value that hovers at a bound would fill the record. After so many rises, a parameter has to stay back for a
 * trend's span before its state falls. A rise is never held back. */
enum { PROMPT_RISES = 8 };

/* Of a parameter whose packets come, but do not hold it. */
typedef struct {
    Nanos since; /* the first such packet in a row */
    bool lasts, was_present;
    uint8_t raised; /* a LimitState */
} Absence;

typedef struct {
    QuickDecoder decoder;
    Trend trend;
    uint64_t bits;               /* of the last packet, if `repeatable`... */
    double value;                /* ...and what they came to */
    uint32_t runs[LIMIT_STATES]; /* packets in a row that were at least this bad, up to the persistence */
    uint32_t rises;
    Nanos upheld; /* when a packet last bore out `raised` */
    LimitState raised, seen;
    Absence absence;
    bool quick, repeatable;
} WatchedParameter;

typedef struct {
    size_t count;
    WatchedParameter items[];
} WatchedPacket;

struct LimitWatch {
    const Telemetry *telemetry;
    const Limits *limits;
    size_t set;
    const char *link;
    TrendFeed feed;
    WatchedPacket **packets; /* NULL until a packet comes, and so is each of them */
};

LimitWatch *limit_watch_new(const Telemetry *telemetry, const Limits *limits, EventSink sink, int satellite,
                            const char *link, size_t fleet_size)
{
    if (!limits)
        return NULL;
    LimitWatch *watch = g_new(LimitWatch, 1);
    TrendFeed feed = {sink, satellite, 0, limits_count(limits, LIMITS_DEFAULT_SET), fleet_size};
    *watch = (LimitWatch){telemetry, limits, LIMITS_DEFAULT_SET, link, feed, NULL};
    return watch;
}

static size_t packets_known(const LimitWatch *watch)
{
    return watch && watch->packets ? watch->telemetry->packet_count : 0;
}

void limit_watch_free(LimitWatch *watch)
{
    if (!watch)
        return;
    for (size_t i = 0; i < packets_known(watch); i++)
        g_free(watch->packets[i]);
    g_free(watch->packets);
    g_free(watch);
}

static WatchedPacket *watched_packet_new(const LimitWatch *watch, const Packet *packet)
{
    size_t count;
    const Limit *const *limits = limits_of_packet(watch->limits, watch->set, packet, &count);
    WatchedPacket *watched = g_malloc0(sizeof *watched + count * sizeof(WatchedParameter));
    watched->count = count;
    for (size_t i = 0; i < count; i++) {
        WatchedParameter *item = &watched->items[i];
        const Limit *limit = limits[i];
        item->quick = quick_decoder_init(&item->decoder, &packet->parameters[limit->parameter], limit);
        item->trend.limits = (TrendLimits){value_to_double(limit->red_low), value_to_double(limit->yellow_low),
                                           value_to_double(limit->yellow_high), value_to_double(limit->red_high)};
    }
    return watched;
}

static int compare_parameter(const void *parameter, const void *item)
{
    const Parameter *other = ((const WatchedParameter *)item)->decoder.parameter;
    return ((const Parameter *)parameter > other) - ((const Parameter *)parameter < other);
}

static WatchedParameter *find_item(const WatchedPacket *watched, const Parameter *parameter)
{
    return watched ? bsearch(parameter, watched->items, watched->count, sizeof(WatchedParameter), compare_parameter)
                   : NULL;
}

/* The packet's worst value, the first of them if several are as bad. */
static Reading worst_reading(const WatchedParameter *item, Bytes data)
{
    const Parameter *parameter = item->decoder.parameter;
    Reading reading = {0};
    for (size_t nth = 0, count = parameter_count(parameter, data); nth < count; nth++) {
        reading = parameter_read(parameter, data, nth);
        if (limit_check(item->decoder.limit, reading.value) == item->seen)
            break;
    }
    return reading;
}

static AlarmLevel level_of(LimitState state)
{
    return state == LIMIT_ALARM ? LEVEL_ALARM : state == LIMIT_WARNING ? LEVEL_WARNING : LEVEL_CLEARED;
}

static void add_breach(GString *reason, const WatchedParameter *item, Value value, const char *described)
{
    const Limit *limit = item->decoder.limit;
    bool red = item->raised == LIMIT_ALARM;
    Value low = red ? limit->red_low : limit->yellow_low, high = red ? limit->red_high : limit->yellow_high;
    bool below = value_compare(value, low) == ORDER_LESS;
    if (!below && value_compare(value, high) != ORDER_GREATER) {
        reason_add(reason, CAUSE_OUT_OF_LIMITS, described);
        return;
    }
    static const Cause CAUSES[2][2] = {{CAUSE_ABOVE_YELLOW, CAUSE_ABOVE_RED}, {CAUSE_BELOW_YELLOW, CAUSE_BELOW_RED}};
    g_autofree char *bound = parameter_describe_value(item->decoder.parameter, below ? low : high);
    reason_add(reason, CAUSES[below][red], described, bound);
}

static void emit_alarm(const LimitWatch *watch, AlarmSource source, const char *name, LimitState state, Nanos time,
                       const GString *reason)
{
    Alarm alarm = {source, name, watch->link, level_of(state), reason_in(reason)};
    sink_emit(watch->feed.sink, &(Event){EVENT_ALARM, watch->feed.satellite, time, .alarm = alarm});
}

static void emit_state(const LimitWatch *watch, const WatchedParameter *item, Nanos time, const GString *reason)
{
    g_autofree char *name = parameter_full_name(item->decoder.parameter);
    emit_alarm(watch, SOURCE_LIMIT, name, item->raised, time, reason);
}

static void announce(const LimitWatch *watch, const WatchedParameter *item, Bytes data, Nanos time)
{
    Reading reading = worst_reading(item, data);
    const TrendLimits *limits = &item->trend.limits;
    const double bounds[] = {limits->red_low, limits->yellow_low, limits->yellow_high, limits->red_high};
    g_autofree char *value = reading_describe(item->decoder.parameter, reading.value, bounds, G_N_ELEMENTS(bounds));
    g_autoptr(GString) reason = g_string_new(NULL);
    if (item->raised == LIMIT_OK)
        reason_add(reason, CAUSE_WITHIN_LIMITS, value);
    else
        add_breach(reason, item, reading.value, value);
    if (item->raised != LIMIT_OK && item->decoder.limit->persistence > 1)
        reason_add(reason, CAUSE_PACKETS_IN_A_ROW, words_integer(item->decoder.limit->persistence).text);
    if (watch->set != LIMITS_DEFAULT_SET)
        reason_add(reason, CAUSE_IN_LIMIT_SET, limits_set_name(watch->limits, watch->set));
    if (reading.fault)
        reason_add(reason, CAUSE_DETAIL, reading.fault);
    emit_state(watch, item, time, reason);
}

/* Takes one more packet, whose state is `seen`. True if an alarm rises. */
static bool follow(const LimitWatch *watch, WatchedParameter *item, Bytes data, Nanos time)
{
    uint32_t persistence = item->decoder.limit->persistence;
    LimitState persistent = LIMIT_OK;
    for (LimitState state = LIMIT_WARNING; state < LIMIT_STATES; state++) {
        item->runs[state] = item->seen >= state ? MIN(item->runs[state] + 1, persistence) : 0;
        persistent = item->runs[state] == persistence ? state : persistent;
    }
    bool rises = persistent > item->raised;
    if (item->seen >= item->raised)
        item->upheld = time;
    bool falls = item->seen < item->raised &&
                 (item->rises <= PROMPT_RISES || time - item->upheld >= trend_span(&watch->feed, time));
    if (!rises && !falls)
        return false;
    item->raised = rises ? persistent : item->seen;
    item->rises += rises && item->rises <= PROMPT_RISES;
    announce(watch, item, data, time);
    return rises && item->raised == LIMIT_ALARM;
}

/* Each of these two sets `seen`, or returns false if the packet says nothing of the parameter. */

static inline bool see_by_quick_decoder(const LimitWatch *watch, WatchedParameter *item, Bytes data, Nanos time)
{
    uint64_t bits;
    if (!quick_decoder_read(&item->decoder, data, &bits))
        return false;
    Estimate estimate = quick_decoder_estimate(&item->decoder, bits);
    LimitState state;
    if (quick_decoder_check(&item->decoder, estimate, &state)) {
        item->seen = state;
        item->value = estimate.value;
        item->repeatable = false;
    } else if (!item->repeatable || bits != item->bits) {
        Value value = quick_decoder_exact(&item->decoder, bits);
        item->seen = limit_check(item->decoder.limit, value);
        item->value = value_to_double(value);
        item->bits = bits;
        item->repeatable = true;
    }
    trend_add(&item->trend, &watch->feed, item->decoder.parameter, time, item->value);
    return true;
}

static bool see_exactly(const LimitWatch *watch, WatchedParameter *item, Bytes data, Nanos time)
{
    const Parameter *parameter = item->decoder.parameter;
    size_t count = parameter_count(parameter, data);
    for (size_t nth = 0; nth < count; nth++) {
        Value value = parameter_read(parameter, data, nth).value;
        LimitState state = limit_check(item->decoder.limit, value);
        item->seen = nth ? MAX(item->seen, state) : state;
        trend_add(&item->trend, &watch->feed, parameter, time, value_to_double(value));
    }
    return count;
}

static void raise_absence(const LimitWatch *watch, WatchedParameter *item, LimitState state, Cause cause, Nanos time)
{
    if (state == item->absence.raised)
        return;
    item->absence.raised = state;
    g_autofree char *parameter = parameter_full_name(item->decoder.parameter);
    g_autofree char *name = g_strconcat(parameter, " on ", watch->link, NULL);
    g_autoptr(GString) reason = reason_add(NULL, cause);
    emit_alarm(watch, SOURCE_STALE, name, state, time, reason);
}

static void follow_absence(const LimitWatch *watch, WatchedParameter *item, Nanos time, Nanos stale_after)
{
    Absence *absence = &item->absence;
    if (!limit_has_bounds(item->decoder.limit) || parameter_may_be_empty(item->decoder.parameter))
        return;
    absence->since = absence->lasts ? absence->since : time;
    absence->lasts = true;
    if (stale_after && time - absence->since > stale_after)
        raise_absence(watch, item, LIMIT_ALARM, CAUSE_NOT_IN_PACKETS, time);
    else if (!absence->was_present && !absence->raised)
        raise_absence(watch, item, LIMIT_WARNING, CAUSE_NOT_IN_PACKETS, time);
}

static void end_absence(const LimitWatch *watch, WatchedParameter *item, Cause cause, Nanos time)
{
    item->absence.lasts = false;
    raise_absence(watch, item, LIMIT_OK, cause, time);
}

bool limit_watch_packet(LimitWatch *watch, const Packet *packet, Bytes data, Nanos time, Nanos stale_after)
{
    if (!watch)
        return false;
    if (!watch->packets) {
        watch->packets = g_new0(WatchedPacket *, watch->telemetry->packet_count);
        watch->feed.since = time;
    }
    WatchedPacket *watched = watch->packets[packet->index];
    if (!watched)
        watched = watch->packets[packet->index] = watched_packet_new(watch, packet);
    bool alarm = false;
    for (WatchedParameter *item = watched->items, *end = item + watched->count; item < end; item++) {
        bool seen = item->quick ? see_by_quick_decoder(watch, item, data, time) : see_exactly(watch, item, data, time);
        if (!seen) {
            follow_absence(watch, item, time, stale_after);
            continue;
        }
        item->absence.was_present = true;
        if (item->absence.lasts)
            end_absence(watch, item, CAUSE_CAME_AGAIN, time);
        if (item->seen | item->raised | item->runs[LIMIT_WARNING])
            alarm |= follow(watch, item, data, time);
    }
    return alarm;
}

/* What stands raised stays so until a packet says otherwise. Packets count towards the bounds that they were judged by.
 */
static void carry_over(const LimitWatch *watch, WatchedParameter *before, WatchedParameter *after, Nanos time)
{
    if (after && after->decoder.limit == before->decoder.limit) {
        *after = *before;
        return;
    }
    trend_flush(&before->trend, &watch->feed, before->decoder.parameter);
    if (!after || !limit_has_bounds(after->decoder.limit))
        end_absence(watch, before, CAUSE_NO_LIMITS_NOW, time);
    if (after) {
        after->raised = before->raised;
        after->absence = before->absence;
    } else if (before->raised != LIMIT_OK) {
        before->raised = LIMIT_OK;
        g_autoptr(GString) reason = reason_add(NULL, CAUSE_NO_LIMITS_NOW);
        emit_state(watch, before, time, reason);
    }
}

void limit_watch_choose_set(LimitWatch *watch, size_t set, Nanos time)
{
    if (!watch)
        return;
    watch->set = set;
    watch->feed.series = limits_count(watch->limits, set);
    for (size_t i = 0; i < packets_known(watch); i++) {
        g_autofree WatchedPacket *before = watch->packets[i];
        if (!before)
            continue;
        watch->packets[i] = watched_packet_new(watch, watch->telemetry->packets[i]);
        for (WatchedParameter *item = before->items; item < before->items + before->count; item++)
            carry_over(watch, item, find_item(watch->packets[i], item->decoder.parameter), time);
    }
}

bool limit_watch_level(const LimitWatch *watch, const Parameter *parameter, AlarmLevel *level)
{
    if (!watch || !limits_of_parameter(watch->limits, watch->set, parameter))
        return false;
    const WatchedParameter *item =
        watch->packets ? find_item(watch->packets[parameter->packet->index], parameter) : NULL;
    *level = level_of(item ? item->raised : LIMIT_OK);
    return true;
}

void limit_watch_flush(LimitWatch *watch)
{
    for (size_t i = 0; i < packets_known(watch); i++)
        for (size_t nth = 0; watch->packets[i] && nth < watch->packets[i]->count; nth++) {
            WatchedParameter *item = &watch->packets[i]->items[nth];
            trend_flush(&item->trend, &watch->feed, item->decoder.parameter);
        }
}
