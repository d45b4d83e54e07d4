#include "tui/log_line.h"

#include <inttypes.h>

#include "event/fields.h"
#include "input/text.h"

#include <time.h>

void log_append_time(GString *out, Nanos at)
{
    /* Thousands of lines share a second. */
    static time_t known = -1;
    static char date[32];
    time_t second = at / NANOS_PER_SECOND;
    struct tm local;
    if (second != known && localtime_r(&second, &local))
        strftime(date, sizeof date, "%F %T.", &local);
    known = second;
    g_string_append(out, date);
    for (Nanos unit = 100 * NANOS_PER_MILLI; unit >= NANOS_PER_MILLI; unit /= 10)
        g_string_append_c(out, '0' + at / unit % 10);
}

/* Adds nothing for a text that the event does not have. */
static void add(GString *out, const char *before, const char *text)
{
    if (text && *text) {
        g_string_append(out, before);
        text_append_safe(out, text);
    }
}

static void add_reason(GString *out, const char *before, Reason reason)
{
    g_autofree char *words = reason_words(reason);
    add(out, before, words);
}

static void add_step(GString *out, const StepRef *step)
{
    add(out, " ", step->label);
    add(out, " ", step_ref_subject(step));
    add(out, " ", step->arguments);
    add(out, ", round ", step->round);
}

static LogWeight word_result(GString *out, const Event *event)
{
    static const LogWeight WEIGHTS[VERDICT_COUNT] = {
        [VERDICT_PASS] = LOG_ROUTINE,    [VERDICT_UNPROVEN] = LOG_WARNING, [VERDICT_UNJUDGED] = LOG_ROUTINE,
        [VERDICT_FAIL] = LOG_TROUBLE,    [VERDICT_ERROR] = LOG_TROUBLE,    [VERDICT_NOT_RUN] = LOG_NOTHING,
        [VERDICT_SKIPPED] = LOG_WARNING,
    };
    const Result *result = &event->result;
    add(out, " ", VERDICT_NAMES[result->verdict]);
    add_step(out, &result->step);
    if (result->verdict != VERDICT_PASS)
        add_reason(out, ": ", result->reason);
    bool is_operators = !result->step.row && result->step.command;
    return is_operators ? MAX(WEIGHTS[result->verdict], LOG_NOTABLE) : WEIGHTS[result->verdict];
}

static LogWeight word_alarm(GString *out, const Event *event)
{
    static const LogWeight WEIGHTS[] = {
        [LEVEL_CLEARED] = LOG_NOTABLE, [LEVEL_WARNING] = LOG_WARNING, [LEVEL_ALARM] = LOG_TROUBLE};
    const Alarm *alarm = &event->alarm;
    add(out, " ", LEVEL_NAMES[alarm->level]);
    /* The reasons of the others say what they are about. */
    if (alarm->source <= SOURCE_LINK)
        add(out, " ", alarm->name);
    if (alarm->source == SOURCE_LIMIT)
        add(out, " on ", alarm->link);
    add_reason(out, ": ", alarm->reason);
    return WEIGHTS[alarm->level];
}

static LogWeight word_link(GString *out, const Event *event)
{
    add(out, " link ", event->link.link);
    g_string_append(out, event->link.up ? " is up" : " is down");
    add(out, ": ", event->link.why);
    return event->link.up ? LOG_ROUTINE : LOG_WARNING;
}

static LogWeight word_sample(GString *out, const Event *event)
{
    add(out, " recorded ", event->sample.parameter);
    add(out, ": ", event->sample.observed);
    return LOG_ROUTINE;
}

/* A loop's variables and a file's inputs show in the arguments that they go into. */
static LogWeight word_variable(GString *out, const Event *event)
{
    const Assignment *variable = &event->variable;
    Action action = variable->step.action;
    if (!variable->file || !variable->value || (action != ACTION_SET && action != ACTION_RETURN))
        return LOG_NOTHING;
    add(out, " set ", variable->name);
    add(out, ": ", variable->value);
    return LOG_ROUTINE;
}

static LogWeight word_note(GString *out, const Event *event)
{
    add_reason(out, " ", event->note.reason);
    return event->satellite == NO_SATELLITE || reason_cause(event->note.reason) == CAUSE_NOTED ? LOG_NOTABLE
                                                                                               : LOG_ROUTINE;
}

static LogWeight word_repeat(GString *out, const Event *event)
{
    add(out, " link ", event->repeat.link);
    g_string_append_printf(out,
                           event->repeat.refused ? ": a plugin was not allowed to repeat command number %" PRId64
                                                 : ": a plugin repeated command number %" PRId64,
                           event->repeat.command_number);
    return event->repeat.refused ? LOG_WARNING : LOG_ROUTINE;
}

static LogWeight word_plugin_note(GString *out, const Event *event)
{
    add(out, " plugin ", event->plugin_note.plugin);
    add(out, " on ", event->plugin_note.link);
    add(out, ": ", event->plugin_note.text);
    return event->plugin_note.warning ? LOG_WARNING : LOG_ROUTINE;
}

static LogWeight word_identity(GString *out, const Event *event)
{
    add(out, " link ", event->identity.link);
    add(out, " leads to ", event->identity.text);
    return LOG_ROUTINE;
}

static LogWeight word_question(GString *out, const Event *event)
{
    g_string_append(out, " asks");
    if (event->question.step.label)
        add_step(g_string_append(out, " at"), &event->question.step);
    add_reason(out, ": ", event->question.text);
    return LOG_ROUTINE;
}

static LogWeight word_answer(GString *out, const Event *event)
{
    add(out, " answer: ", CHOICE_NAMES[event->answer.choice]);
    add(out, " ", event->answer.value);
    add(out, ", by ", event->answer.user);
    add_reason(out, ": ", event->answer.reason);
    return LOG_NOTABLE;
}

static LogWeight word_order(GString *out, const Event *event)
{
    add(out, " order: ", ORDER_NAMES[event->order.kind]);
    add(out, " ", event->order.subject);
    add(out, ", by ", event->order.user);
    add_reason(out, ": ", event->order.reason);
    return LOG_NOTABLE;
}

static LogWeight word_stopped(GString *out, const Event *event)
{
    g_string_append(out, " stops");
    add_reason(out, ": ", event->stopped.reason);
    return LOG_WARNING;
}

static LogWeight word_finished(GString *out, const Event *event)
{
    add(out, " finished: ", ENDING_NAMES[event->finished.ending]);
    return LOG_ROUTINE;
}

LogWeight log_line(GString *out, const Event *event, const char *satellite)
{
    static LogWeight (*const WORDINGS[EVENT_KIND_COUNT])(GString *, const Event *) = {
        [EVENT_RESULT] = word_result,           [EVENT_ALARM] = word_alarm,       [EVENT_LINK] = word_link,
        [EVENT_SAMPLE] = word_sample,           [EVENT_NOTE] = word_note,         [EVENT_QUESTION] = word_question,
        [EVENT_ANSWER] = word_answer,           [EVENT_ORDER] = word_order,       [EVENT_STOPPED] = word_stopped,
        [EVENT_FINISHED] = word_finished,       [EVENT_VARIABLE] = word_variable, [EVENT_REPEAT] = word_repeat,
        [EVENT_PLUGIN_NOTE] = word_plugin_note, [EVENT_IDENTITY] = word_identity,
    };
    if (!WORDINGS[event->kind])
        return LOG_NOTHING;
    log_append_time(out, event->at);
    add(out, " ", satellite);
    return WORDINGS[event->kind](out, event);
}

LogWeight log_line_in_full(GString *out, const Event *event, const char *satellite)
{
    enum { MOST_BYTES = 64 };
    if (!event_is_recorded(event->kind) && event->kind != EVENT_PROGRESS)
        return LOG_NOTHING;
    log_append_time(out, event->at);
    add(out, " ", satellite);
    add(out, " ", EVENT_TYPES[event->kind].name);
    g_autoptr(GString) value = g_string_new(NULL);
    Event shown = *event;
    FOR_EACH_FIELD (field, event->kind) {
        bool is_cut = field->type == MEMBER_BYTES && EVENT_MEMBER(Bytes, event, field).size > MOST_BYTES;
        if (is_cut)
            EVENT_MEMBER(Bytes, &shown, field).size = MOST_BYTES;
        event_append_field(g_string_truncate(value, 0), &shown, field);
        if (value->len)
            g_string_append_printf(out, " %s=", field->column);
        add(out, "", g_string_append(value, is_cut ? "…" : "")->str);
    }
    add(out, " position: ", event->position);
    return LOG_NOTABLE;
}
