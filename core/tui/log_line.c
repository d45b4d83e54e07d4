#include "tui/log_line.h"

#include "control/keywords.h"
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

/* Likewise safe. */
G_GNUC_PRINTF(2, 3) static void add_format(GString *out, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    text_append_safe(out, text);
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
    if (step->round && *step->round)
        add_format(out, _(", round %s"), step->round);
}

static LogWeight word_result(GString *out, const Event *event)
{
    static const LogWeight WEIGHTS[VERDICT_COUNT] = {
        [VERDICT_PASS] = LOG_ROUTINE,    [VERDICT_UNPROVEN] = LOG_WARNING, [VERDICT_UNJUDGED] = LOG_ROUTINE,
        [VERDICT_FAIL] = LOG_TROUBLE,    [VERDICT_ERROR] = LOG_TROUBLE,    [VERDICT_NOT_RUN] = LOG_NOTHING,
        [VERDICT_SKIPPED] = LOG_WARNING,
    };
    const Result *result = &event->result;
    add(out, " ", keyword_words(VERDICT_NAMES[result->verdict]));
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
    add(out, " ", keyword_words(LEVEL_NAMES[alarm->level]));
    /* The reasons of the others say what they are about. */
    g_autofree char *title = alarm->source <= SOURCE_LINK && alarm->name ? keyword_alarm_title(alarm->name) : NULL;
    add(out, " ", title);
    if (alarm->source == SOURCE_LIMIT && alarm->link)
        add_format(out, _(" on %s"), alarm->link);
    add_reason(out, ": ", alarm->reason);
    return WEIGHTS[alarm->level];
}

static LogWeight word_link(GString *out, const Event *event)
{
    add_format(out, event->link.up ? _(" link %s is up") : _(" link %s is down"), event->link.link);
    add(out, ": ", event->link.why);
    return event->link.up ? LOG_ROUTINE : LOG_WARNING;
}

static LogWeight word_sample(GString *out, const Event *event)
{
    add_format(out, _(" recorded %s"), event->sample.parameter);
    add(out, ": ", event->sample.observed);
    return LOG_ROUTINE;
}

/* A loop's variables and a file's inputs show in the arguments that they go into. */
static LogWeight word_variable(GString *out, const Event *event)
{
    const Assignment *variable = &event->variable;
    Action action = variable->step.action;
    if (!variable->file || !variable->value || variable->kept_for || (action != ACTION_SET && action != ACTION_RETURN))
        return LOG_NOTHING;
    add_format(out, _(" set %s"), variable->name);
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
    add_format(out,
               event->repeat.refused ? _(" link %s: a plugin was not allowed to repeat command number %lld")
                                     : _(" link %s: a plugin repeated command number %lld"),
               event->repeat.link, (long long)event->repeat.command_number);
    return event->repeat.refused ? LOG_WARNING : LOG_ROUTINE;
}

static LogWeight word_plugin_note(GString *out, const Event *event)
{
    add_format(out, _(" plugin %s"), event->plugin_note.plugin);
    if (event->plugin_note.link)
        add_format(out, _(" on %s"), event->plugin_note.link);
    add(out, ": ", event->plugin_note.text);
    return event->plugin_note.warning ? LOG_WARNING : LOG_ROUTINE;
}

static LogWeight word_identity(GString *out, const Event *event)
{
    add_format(out, _(" link %s leads to %s"), event->identity.link, event->identity.text);
    return LOG_ROUTINE;
}

static LogWeight word_question(GString *out, const Event *event)
{
    g_autoptr(GString) step = g_string_new(NULL);
    add_step(step, &event->question.step);
    if (event->question.step.label)
        g_string_append_printf(out, _(" asks at%s"), step->str);
    else
        g_string_append(out, _(" asks"));
    add_reason(out, ": ", event->question.text);
    return LOG_ROUTINE;
}

static void add_user(GString *out, const char *user)
{
    if (user && *user)
        add_format(out, _(", by %s"), user);
}

static LogWeight word_answer(GString *out, const Event *event)
{
    add_format(out, _(" answer: %s"), keyword_words(CHOICE_NAMES[event->answer.choice]));
    add(out, " ", event->answer.value);
    add_user(out, event->answer.user);
    add_reason(out, ": ", event->answer.reason);
    return LOG_NOTABLE;
}

static LogWeight word_order(GString *out, const Event *event)
{
    add_format(out, _(" order: %s"), keyword_words(ORDER_NAMES[event->order.kind]));
    add(out, " ", event->order.subject);
    add_user(out, event->order.user);
    add_reason(out, ": ", event->order.reason);
    return LOG_NOTABLE;
}

static LogWeight word_stopped(GString *out, const Event *event)
{
    g_string_append(out, _(" stops"));
    add_reason(out, ": ", event->stopped.reason);
    return LOG_WARNING;
}

static LogWeight word_finished(GString *out, const Event *event)
{
    add_format(out, _(" finished: %s"), keyword_words(ENDING_NAMES[event->finished.ending]));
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
