#include "signal_rule.h"

#include <math.h>
#include <satrun/options.h>

/* Keeps a span in nanoseconds, and a count, within 64 bits. */
#define MAX_SETTING 1e9

const char *signal_take_named(Signal *signal, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < signal->word_count; i++) {
        const char *word = signal->words[i];
        if (strncasecmp(word, name, length) != 0 || word[length + strspn(word + length, " ")] != '=')
            continue;
        memmove(&signal->words[i], &signal->words[i + 1], (--signal->word_count - i) * sizeof signal->words[0]);
        const char *value = strchr(word, '=') + 1;
        return value + strspn(value, " ");
    }
    return NULL;
}

SatrunStatus signal_expect_words(const Signal *signal, size_t least, size_t most)
{
    if (signal->word_count < least || signal->word_count > most)
        return satrun_fail(signal->host, "the value must have the form %s", signal->type->form);
    return SATRUN_OK;
}

SatrunStatus signal_add_band(Signal *signal, const SatrunRuleSetup *setup, const char *word)
{
    return band_parse(signal->host, setup, word, &signal->bands[signal->band_count++]);
}

SatrunStatus signal_read_number(const Signal *signal, const char *what, const char *text, double least, Number *number)
{
    if (text && !(number_parse(text, number) && *number >= least && *number <= MAX_SETTING))
        return satrun_fail(signal->host, "%s '%s': wanted a number from %g to %.0f, as in %s", what, text, least,
                           MAX_SETTING, signal->type->form);
    return SATRUN_OK;
}

static SatrunStatus split_setting(Signal *signal)
{
    for (char *rest = signal->setting[0] ? signal->setting : NULL; rest;) {
        char *word = strsep(&rest, "|");
        if (signal->word_count == MAX_WORDS)
            return satrun_fail(signal->host, "the value has more than %d parts", MAX_WORDS);
        for (size_t length = strlen(word); length && word[length - 1] == ' ';)
            word[--length] = '\0';
        signal->words[signal->word_count++] = word + strspn(word, " ");
    }
    return SATRUN_OK;
}

static SatrunStatus copy_setup(Signal *signal, const SatrunRuleSetup *setup)
{
    if (signal->type->many_inputs ? setup->input_count < 2 : setup->input_count != 1)
        return satrun_fail(signal->host, "it takes %s in `parameter`",
                           signal->type->many_inputs ? SATRUN_MESSAGE("two or more names, as in cell1|cell2|cell3,")
                                                     : SATRUN_MESSAGE("one name"));
    signal->setting = strdup(setup->setting);
    signal->inputs = calloc(setup->input_count, sizeof *signal->inputs);
    bool copied = signal->setting && signal->inputs;
    for (; copied && signal->input_count < setup->input_count; signal->input_count++) {
        signal->inputs[signal->input_count] = strdup(setup->inputs[signal->input_count]);
        copied = signal->inputs[signal->input_count] != NULL;
    }
    return copied ? split_setting(signal) : satrun_fail(signal->host, "out of memory");
}

SatrunStatus signal_open(const SignalType *type, const SatrunHost *host, const SatrunRuleSetup *setup,
                         SatrunRuleTraits *traits, void **self)
{
    Signal *signal = calloc(1, type->size);
    if (!signal)
        return satrun_fail(host, "out of memory");
    signal->host = host;
    signal->type = type;
    if (copy_setup(signal, setup) || type->configure(signal, setup)) {
        signal_close(signal);
        return SATRUN_FAILED;
    }
    traits->flags = signal->whole_window ? SATRUN_DECIDES_AT_END : 0;
    traits->labels = signal->labels;
    for (size_t i = 0; i < signal->band_count; i++) {
        if (signal->bands[i].form == BAND_LABEL && strcmp(signal->bands[i].word, "*") != 0)
            signal->labels[traits->label_count++] = signal->bands[i].word;
    }
    *self = signal;
    return SATRUN_OK;
}

void signal_close(void *self)
{
    Signal *signal = self;
    for (size_t i = 0; i < signal->input_count; i++)
        free(signal->inputs[i]);
    free(signal->inputs);
    free(signal->setting);
    free(signal);
}

__attribute__((format(printf, 3, 4))) static SatrunVerdict remark(Signal *signal, SatrunVerdict verdict,
                                                                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(signal->remark, sizeof signal->remark, format, arguments);
    va_end(arguments);
    return verdict;
}

/* TRUE if every input has a value that the rule can use, and otherwise the verdict. */
static SatrunVerdict check_inputs(Signal *signal, const SatrunSample *sample)
{
    SatrunVerdict verdict = SATRUN_TRUE;
    for (size_t i = 0; i < signal->input_count; i++) {
        const SatrunValue *value = &sample->readings[i].value;
        if (value->type == SATRUN_NO_VALUE)
            verdict = SATRUN_UNDECIDED;
        else if (value->type == SATRUN_REAL &&
                 (signal->type->numeric ? !isfinite(value->number) : isnan(value->number)))
            return remark(signal, SATRUN_NOT_A_NUMBER, "%s was not a number at %.6g s", signal->inputs[i],
                          shown_seconds(sample->time - signal->start));
        else if (value->type == SATRUN_BYTES || (value->type == SATRUN_TEXT && signal->type->numeric))
            return remark(signal, SATRUN_CANNOT_JUDGE, "%s holds text or bytes, not a number", signal->inputs[i]);
    }
    return verdict;
}

static void note_value(Signal *signal, const SatrunValue *value)
{
    size_t size = value->type == SATRUN_LABEL || value->type == SATRUN_TEXT ? value->text.size : 0;
    size = size < sizeof signal->label ? size : sizeof signal->label - 1;
    if (size)
        memcpy(signal->label, value->text.data, size);
    signal->label[size] = '\0';
    signal->number = number_of(value);
}

/* A verdict that no later packet can mend. */
static bool is_final(const Signal *signal)
{
    return signal->verdict == SATRUN_CANNOT_JUDGE || (signal->whole_window && signal->verdict != SATRUN_UNDECIDED);
}

SatrunStatus signal_begin(void *self, const SatrunSample *baseline, SatrunVerdict *verdict)
{
    Signal *signal = self;
    signal->start = signal->time = baseline->time;
    signal->packets = signal->longest_silence = 0;
    signal->was_false = signal->had_gap = false;
    signal->remark[0] = '\0';
    signal->verdict = SATRUN_UNDECIDED;
    signal->type->restart(signal);
    note_value(signal, &baseline->readings[0].value);
    for (size_t i = 0; i < signal->band_count; i++) {
        if (!band_bind(&signal->bands[i], baseline->arguments))
            signal->verdict = remark(signal, SATRUN_CANNOT_JUDGE, "with these arguments no value can be in that band");
    }
    if (!is_final(signal) && signal->type->baseline) {
        signal->verdict = check_inputs(signal, baseline);
        if (signal->verdict == SATRUN_TRUE)
            signal->verdict = signal->type->baseline(signal, baseline);
    }
    *verdict = signal->verdict;
    return SATRUN_OK;
}

/* A packet has the time of its first frame, which may be before that of the packet that was finished last. */
static void advance(Signal *signal, int64_t time)
{
    if (time - signal->time > signal->longest_silence)
        signal->longest_silence = time - signal->time;
    if (time > signal->time)
        signal->time = time;
}

static void take_packet(Signal *signal, const SatrunSample *sample)
{
    SatrunVerdict verdict = check_inputs(signal, sample);
    if (verdict == SATRUN_UNDECIDED && !signal->type->many_inputs)
        return;
    advance(signal, sample->time);
    if (signal->packets++ == 0)
        signal->first_time = signal->time;
    note_value(signal, &sample->readings[0].value);
    if (verdict == SATRUN_TRUE)
        verdict = signal->type->add(signal, sample);
    else if (!signal->whole_window)
        signal->type->restart(signal);
    signal->was_false |= verdict == SATRUN_FALSE || verdict == SATRUN_NOT_A_NUMBER;
    signal->verdict = verdict;
}

/* What comes now cannot be joined to what came before. */
static void interrupt(Signal *signal, const char *why, int64_t time)
{
    if (is_final(signal))
        return;
    signal->had_gap = true;
    signal->verdict = remark(signal, signal->whole_window ? SATRUN_CANNOT_JUDGE : SATRUN_UNDECIDED, "%s at %.6g s", why,
                             shown_seconds(time - signal->start));
    if (!signal->whole_window)
        signal->type->restart(signal);
}

SatrunStatus signal_sample(void *self, const SatrunSample *sample, SatrunVerdict *verdict)
{
    Signal *signal = self;
    if (signal->type->follows_steps && signal->packets && sample->readings[0].wrapped)
        interrupt(signal, SATRUN_MESSAGE("the counter wrapped or was reset"), sample->time);
    if (!is_final(signal))
        take_packet(signal, sample);
    *verdict = signal->verdict;
    return SATRUN_OK;
}

SatrunStatus signal_gap(void *self, int64_t time, SatrunVerdict *verdict)
{
    Signal *signal = self;
    interrupt(signal, SATRUN_MESSAGE("the telemetry has a gap"), time);
    *verdict = signal->verdict;
    return SATRUN_OK;
}

/* satrun reports only a silence beyond stale_after_s, which may be longer than the whole window. */
static SatrunVerdict conclude_whole(Signal *signal, int64_t end)
{
    if (signal->packets < MIN_PACKETS || signal->time == signal->first_time)
        return remark(signal, SATRUN_CANNOT_JUDGE, "it needs at least %d packets, at different times", MIN_PACKETS);
    double usual = seconds(signal->time - signal->first_time) / (double)(signal->packets - 1);
    int64_t silence = end - signal->time > signal->longest_silence ? end - signal->time : signal->longest_silence;
    if (seconds(silence) > 2 * usual && silence > (end - signal->start) / 5)
        return remark(signal, SATRUN_CANNOT_JUDGE, "the telemetry has a gap of %.6g s in a window of %.6g s",
                      shown_seconds(silence), shown_seconds(end - signal->start));
    return signal->type->conclude(signal, end);
}

SatrunStatus signal_end(void *self, int64_t time, SatrunVerdict *verdict)
{
    Signal *signal = self;
    if (signal->verdict == SATRUN_UNDECIDED && signal->whole_window)
        signal->verdict = conclude_whole(signal, time);
    else if (signal->verdict == SATRUN_UNDECIDED && signal->was_false && !signal->had_gap)
        signal->verdict = SATRUN_FALSE;
    else if (signal->verdict == SATRUN_UNDECIDED && signal->had_gap)
        signal->verdict = SATRUN_CANNOT_JUDGE;
    else if (signal->verdict == SATRUN_UNDECIDED && signal->packets)
        signal->verdict = remark(signal, SATRUN_CANNOT_JUDGE, "the window ended with too little data to tell");
    *verdict = signal->verdict;
    return SATRUN_OK;
}

void signal_say(Signal *signal, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = vsnprintf(signal->text, signal->room, format, arguments);
    va_end(arguments);
    length = length < signal->room ? length : signal->room;
    signal->text += length;
    signal->room -= length;
}

Phrase signal_value(const Signal *signal)
{
    Phrase phrase = number_phrase(signal->number);
    if (signal->label[0])
        snprintf(phrase.text, sizeof phrase.text, "%s", signal->label);
    return phrase;
}

void signal_describe(void *self, char *text, size_t size)
{
    Signal *signal = self;
    signal->text = text;
    signal->room = size;
    signal->type->describe(signal);
    if (signal->remark[0])
        signal_say(signal, "%s%s", signal->text > text ? "; " : "", signal->remark);
    if (signal->text == text)
        signal_say(signal, "too few values have come");
    for (const Band *band = signal->bands; band < signal->bands + signal->band_count; band++) {
        if (!strchr(band->word, '$') || isnan(band->low))
            continue;
        signal_say(signal, "; %s is %s", band->word, number_phrase(band->low).text);
        if (band->form != BAND_VALUE)
            signal_say(signal, "..%s", number_phrase(band->high).text);
    }
}
