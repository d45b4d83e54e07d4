/* Rules on where values stand: settles, holds, sequence and spread. */
#include "signal_rule.h"

#include <math.h>
#include <satrun/options.h>

static bool is_in(const Signal *signal, size_t band, const SatrunSample *sample)
{
    return band_has(&signal->bands[band], &sample->readings[0].value, sample->arguments);
}

/* settles and holds: an unbroken stay in a band, of so many packets and so long */

typedef struct {
    Signal signal;
    uint64_t wanted_packets, packets;
    int64_t wanted_span, since;
    bool seen;    /* the Signal's value is that of a baseline or packet */
    Number stray; /* the last value outside the band */
} Stay;

static SatrunStatus stay_configure(Signal *signal, const SatrunRuleSetup *setup, const char *what, double least,
                                   Number *length)
{
    if (signal_expect_words(signal, 2, 2) || signal_add_band(signal, setup, signal->words[0]))
        return SATRUN_FAILED;
    return signal_read_number(signal, what, signal->words[1], least, length);
}

static SatrunStatus settles_configure(Signal *signal, const SatrunRuleSetup *setup)
{
    Stay *stay = (Stay *)signal;
    Number span = 0;
    if (stay_configure(signal, setup, "seconds", 0.001, &span))
        return SATRUN_FAILED;
    stay->wanted_span = llroundl(span * SATRUN_SECOND);
    stay->wanted_packets = MIN_PACKETS;
    return SATRUN_OK;
}

static SatrunStatus holds_configure(Signal *signal, const SatrunRuleSetup *setup)
{
    Number packets = 0;
    if (stay_configure(signal, setup, "packets", 1, &packets))
        return SATRUN_FAILED;
    if (packets != floorl(packets))
        return satrun_fail(signal->host, "packets '%s': wanted a whole number", signal->words[1]);
    ((Stay *)signal)->wanted_packets = (uint64_t)packets;
    return SATRUN_OK;
}

static void stay_restart(Signal *signal)
{
    Stay *stay = (Stay *)signal;
    stay->packets = 0;
    stay->seen = false;
    stay->stray = NAN;
}

static SatrunVerdict stay_baseline(Signal *signal, const SatrunSample *sample)
{
    ((Stay *)signal)->seen = true;
    return is_in(signal, 0, sample) ? SATRUN_UNDECIDED : SATRUN_FALSE;
}

static SatrunVerdict stay_add(Signal *signal, const SatrunSample *sample)
{
    Stay *stay = (Stay *)signal;
    if (stay_baseline(signal, sample) == SATRUN_FALSE) {
        stay->packets = 0;
        stay->stray = signal->number;
        return SATRUN_FALSE;
    }
    if (stay->packets++ == 0)
        stay->since = signal->time;
    bool enough = stay->packets >= stay->wanted_packets && signal->time - stay->since >= stay->wanted_span;
    return enough ? SATRUN_TRUE : SATRUN_UNDECIDED;
}

static void stay_describe(Signal *signal)
{
    const Stay *stay = (Stay *)signal;
    if (stay->seen && signal->packets)
        signal_say(signal, "it was %s at %.6g s", signal_value(signal).text,
                   shown_seconds(signal->time - signal->start));
    else if (stay->seen)
        signal_say(signal, "it was %s before", signal_value(signal).text);
    if (stay->packets)
        signal_say(signal,
                   stay->packets == 1 ? SATRUN_MESSAGE(", having held for %.6g s and %ju packet")
                                      : SATRUN_MESSAGE(", having held for %.6g s and %ju packets"),
                   shown_seconds(signal->time - stay->since), stay->packets);
    if (stay->packets && !isnan(stay->stray) && !signal->label[0])
        signal_say(signal, "; before that it was %s", number_phrase(stay->stray).text);
}

#define STAY_TYPE \
    .size = sizeof(Stay), .restart = stay_restart, .baseline = stay_baseline, .add = stay_add, .describe = stay_describe

static const SignalType settles_type = {
    STAY_TYPE, .form = SATRUN_MESSAGE("BAND|SECONDS, such as 19..21|30 or 20+-1|30"), .configure = settles_configure};
static const SignalType holds_type = {STAY_TYPE, .form = SATRUN_MESSAGE("BAND|PACKETS, such as ON|5 or 19..21|5"),
                                      .configure = holds_configure};

#define BAND_USAGE "a band is 5, 4..6, 4.., ..6, 5+-1, $argument+-1 or a label"

SIGNAL_RULE(settles, 1, SATRUN_MESSAGE("the value has stayed within a band for a time"), "BAND|SECONDS\n" BAND_USAGE,
            "20+-0.5|30");
SIGNAL_RULE(holds, 1, SATRUN_MESSAGE("the value has stayed within a band for N packets in a row"),
            "BAND|PACKETS\n" BAND_USAGE, "1|5");

/* sequence */

enum { TRAIL = 8 };

/* Sets of states are bit masks. More than one can be reached at a time, as in A|B|A|C. */
typedef struct {
    Signal signal;
    uint64_t wildcards, reached, matched;
    struct {
        Number number;
        char label[sizeof((Signal *)0)->label];
        int64_t time;
    } trail[TRAIL]; /* the newest changes of state, for the reason */
    size_t changes;
} Sequence;

static SatrunStatus sequence_configure(Signal *signal, const SatrunRuleSetup *setup)
{
    Sequence *sequence = (Sequence *)signal;
    if (signal_expect_words(signal, 2, MAX_WORDS))
        return SATRUN_FAILED;
    for (size_t i = 0; i < signal->word_count; i++) {
        bool wildcard = strcmp(signal->words[i], "*") == 0;
        if (wildcard && (i == 0 || i + 1 == signal->word_count))
            return satrun_fail(signal->host, "* stands only between two states");
        if (i && strcmp(signal->words[i], signal->words[i - 1]) == 0)
            return satrun_fail(signal->host, "'%s' follows itself; each state must be a change", signal->words[i]);
        if (signal_add_band(signal, setup, signal->words[i]))
            return SATRUN_FAILED;
        sequence->wildcards |= (uint64_t)wildcard << i;
    }
    return SATRUN_OK;
}

/* What was missed could have been any state, so within a window only a `*` that has been entered lives on. */
static void sequence_restart(Signal *signal)
{
    Sequence *sequence = (Sequence *)signal;
    bool opening = !signal->packets && !signal->had_gap;
    sequence->reached &= opening ? 0 : sequence->wildcards;
    sequence->changes = opening ? 0 : sequence->changes;
}

static void sequence_note(Sequence *sequence, uint64_t matched)
{
    const Signal *signal = &sequence->signal;
    if (sequence->changes && matched == sequence->matched &&
        strcmp(sequence->trail[(sequence->changes - 1) % TRAIL].label, signal->label) == 0)
        return;
    size_t slot = sequence->changes++ % TRAIL;
    sequence->trail[slot].number = signal->number;
    memcpy(sequence->trail[slot].label, signal->label, sizeof signal->label);
    sequence->trail[slot].time = signal->packets ? signal->time - signal->start : -1;
    sequence->matched = matched;
}

static SatrunVerdict sequence_add(Signal *signal, const SatrunSample *sample)
{
    Sequence *sequence = (Sequence *)signal;
    uint64_t matched = 0;
    for (size_t i = 0; i < signal->band_count; i++)
        matched |= (uint64_t)is_in(signal, i, sample) << i;
    sequence_note(sequence, matched);
    /* A state is left only by a value that is no longer in it, so a steady value never walks through the list. */
    uint64_t next = 1 | (sequence->reached & (~matched | sequence->wildcards)) << 1;
    next |= (next & sequence->wildcards) << 1;
    sequence->reached = (sequence->reached | next) & (matched | sequence->wildcards);
    if (sequence->reached >> (signal->band_count - 1))
        return SATRUN_TRUE;
    return signal->had_gap ? SATRUN_UNDECIDED : SATRUN_FALSE;
}

static void sequence_describe(Signal *signal)
{
    const Sequence *sequence = (Sequence *)signal;
    size_t oldest = sequence->changes > TRAIL ? sequence->changes - TRAIL : 0;
    for (size_t i = oldest; i < sequence->changes; i++) {
        const char *label = sequence->trail[i % TRAIL].label;
        int64_t time = sequence->trail[i % TRAIL].time;
        signal_say(signal, "%s%s",
                   i > oldest ? ", "
                   : oldest   ? "it was ..., "
                              : "it was ",
                   label[0] ? label : number_phrase(sequence->trail[i % TRAIL].number).text);
        signal_say(signal, time < 0 ? " before" : " at %.6g s", shown_seconds(time));
    }
    if (sequence->changes == 1 && signal->packets)
        signal_say(signal, ", and never left that state");
}

static const SignalType sequence_type = {
    .size = sizeof(Sequence),
    .form = SATRUN_MESSAGE("BAND|BAND|..., such as OFF|WARMUP|ON or OFF|*|ON"),
    .configure = sequence_configure,
    .restart = sequence_restart,
    .baseline = sequence_add,
    .add = sequence_add,
    .describe = sequence_describe,
};

SIGNAL_RULE(sequence, 1,
            SATRUN_MESSAGE("the value has gone through these states, in order, with no other between them"),
            "BAND|BAND|...\n* between two bands lets any states come there\n" BAND_USAGE, "0|1|*|3");

/* spread */

typedef struct {
    Signal signal;
    Number limit, low, high;
    size_t lowest, highest;
    bool known;
} Spread;

static SatrunStatus spread_configure(Signal *signal, const SatrunRuleSetup *setup)
{
    (void)setup;
    if (signal_expect_words(signal, 1, 1))
        return SATRUN_FAILED;
    return signal_read_number(signal, "spread", signal->words[0], 0, &((Spread *)signal)->limit);
}

static void spread_restart(Signal *signal)
{
    ((Spread *)signal)->known = false;
}

static SatrunVerdict spread_add(Signal *signal, const SatrunSample *sample)
{
    Spread *spread = (Spread *)signal;
    Number low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < signal->input_count; i++) {
        Number number = number_of(&sample->readings[i].value);
        if (number < low) {
            low = number;
            spread->lowest = i;
        }
        if (number > high) {
            high = number;
            spread->highest = i;
        }
    }
    spread->low = low;
    spread->high = high;
    spread->known = true;
    return high - low <= spread->limit + number_slack(high, low) ? SATRUN_TRUE : SATRUN_FALSE;
}

static void spread_describe(Signal *signal)
{
    const Spread *spread = (Spread *)signal;
    if (spread->known)
        signal_say(signal, "the spread was %.9Lg, from %s = %s to %s = %s", spread->high - spread->low,
                   signal->inputs[spread->lowest], number_phrase(spread->low).text, signal->inputs[spread->highest],
                   number_phrase(spread->high).text);
    else if (signal->verdict != SATRUN_NOT_A_NUMBER)
        signal_say(signal, "not every parameter had a value");
}

static const SignalType spread_type = {
    .size = sizeof(Spread),
    .form = SATRUN_MESSAGE("LIMIT, such as 0.05"),
    .numeric = true,
    .many_inputs = true,
    .configure = spread_configure,
    .restart = spread_restart,
    .baseline = spread_add,
    .add = spread_add,
    .describe = spread_describe,
};

SIGNAL_RULE(spread, 3, SATRUN_MESSAGE("the highest and the lowest of several parameters are close"),
            "LIMIT: the most they may differ", "0.05");
