/* What the rules of this plugin share: the setting's words, counting packets, and what NaN and gaps mean.
 * A rule's own state is a struct that starts with a Signal. None keeps the packets, so memory never grows. */
#pragma once

#include "band.h"

enum { MAX_WORDS = 32, MIN_PACKETS = 3 };

typedef struct Signal Signal;

typedef struct {
    size_t size;      /* of the rule's struct */
    const char *form; /* of its setting, for messages */
    bool numeric;     /* text and infinity are no input for it */
    bool many_inputs;
    bool follows_steps; /* so a counter's wrap would mislead it */
    SatrunStatus (*configure)(Signal *signal, const SatrunRuleSetup *setup);
    /* Forgets every packet: when a window opens and, unless it is judged whole, after NaN or a gap. */
    void (*restart)(Signal *signal);
    /* Optional: the verdict on the baselines. */
    SatrunVerdict (*baseline)(Signal *signal, const SatrunSample *sample);
    /* Takes a packet, whose value and time are in the Signal. */
    SatrunVerdict (*add)(Signal *signal, const SatrunSample *sample);
    /* For a window that is judged whole, and that its packets have covered. */
    SatrunVerdict (*conclude)(Signal *signal, int64_t end);
    /* Says, with signal_say, what was seen, if anything was. satrun says what was wanted. */
    void (*describe)(Signal *signal);
} SignalType;

struct Signal {
    const SatrunHost *host;
    const SignalType *type;
    char *setting; /* cut up into `words` */
    char *words[MAX_WORDS];
    size_t word_count;
    char **inputs;
    size_t input_count;
    Band bands[MAX_WORDS];
    size_t band_count;
    const char *labels[MAX_WORDS];
    bool whole_window; /* `configure` sets it if only the window's end can say TRUE */

    SatrunVerdict verdict;
    int64_t start, first_time, time; /* of the window, its first packet and its newest */
    int64_t longest_silence;
    uint64_t packets;
    Number number;    /* the newest value of the first input */
    char label[48];   /* its label or text, or "" */
    bool was_false;   /* on some packet */
    bool had_gap;     /* at any time in the window */
    char remark[200]; /* on a gap, NaN or too few packets */

    char *text; /* where signal_say writes */
    size_t room;
};

/* For `configure`. Takes `name=VALUE` out of the words, and gives VALUE or NULL. */
const char *signal_take_named(Signal *signal, const char *name);
/* Fails unless so many words are left. */
SatrunStatus signal_expect_words(const Signal *signal, size_t least, size_t most);
SatrunStatus signal_add_band(Signal *signal, const SatrunRuleSetup *setup, const char *word);
/* Leaves `number` alone if `text` is NULL. */
SatrunStatus signal_read_number(const Signal *signal, const char *what, const char *text, double least, Number *number);

static inline double seconds(int64_t span)
{
    return (double)span / (double)SATRUN_SECOND;
}

/* To the millisecond, for reasons. */
static inline double shown_seconds(int64_t span)
{
    int64_t millisecond = SATRUN_SECOND / 1000;
    return seconds((span + millisecond / 2) / millisecond * millisecond);
}

__attribute__((format(printf, 2, 3))) void signal_say(Signal *signal, const char *format, ...);
/* The newest value of the first input. */
Phrase signal_value(const Signal *signal);

SatrunStatus signal_open(const SignalType *type, const SatrunHost *host, const SatrunRuleSetup *setup,
                         SatrunRuleTraits *traits, void **self);
void signal_close(void *self);
SatrunStatus signal_begin(void *self, const SatrunSample *baseline, SatrunVerdict *verdict);
SatrunStatus signal_sample(void *self, const SatrunSample *sample, SatrunVerdict *verdict);
SatrunStatus signal_gap(void *self, int64_t time, SatrunVerdict *verdict);
SatrunStatus signal_end(void *self, int64_t time, SatrunVerdict *verdict);
void signal_describe(void *self, char *text, size_t size);

/* Defines WORD_rule from the SignalType WORD_type. The last arguments are its summary, usage and example. */
#define SIGNAL_RULE(word, inputs, ...) \
    static SatrunStatus word##_open(const SatrunHost *host, const SatrunRuleSetup *setup, SatrunRuleTraits *traits, \
                                    void **self) \
    { \
        return signal_open(&word##_type, host, setup, traits, self); \
    } \
    const SatrunRule word##_rule = {.struct_size = sizeof(SatrunRule), \
                                    .about = {#word, __VA_ARGS__}, \
                                    .example_inputs = (inputs), \
                                    .open = word##_open, \
                                    .close = signal_close, \
                                    .begin = signal_begin, \
                                    .sample = signal_sample, \
                                    .gap = signal_gap, \
                                    .end = signal_end, \
                                    .describe = signal_describe}

extern const SatrunRule slope_rule, monotonic_rule, integral_rule, settles_rule, holds_rule, sequence_rule, spread_rule;
