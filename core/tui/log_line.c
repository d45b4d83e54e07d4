#include "tui/log_line.h"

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

static void add_step(GString *out, const Event *event)
{
    add(out, " ", event->step);
    add(out, " ", event->command ? event->command : event->action);
    add(out, ", round ", event->round);
}

static LogWeight word_result(GString *out, const Event *event)
{
    static const LogWeight WEIGHTS[VERDICT_COUNT + 1] = {
        [VERDICT_PASS] = LOG_ROUTINE,    [VERDICT_UNPROVEN] = LOG_WARNING, [VERDICT_UNJUDGED] = LOG_ROUTINE,
        [VERDICT_FAIL] = LOG_TROUBLE,    [VERDICT_ERROR] = LOG_TROUBLE,    [VERDICT_NOT_RUN] = LOG_NOTHING,
        [VERDICT_SKIPPED] = LOG_WARNING,
    };
    Verdict verdict = verdict_named(event->status);
    add(out, " ", event->status);
    add_step(out, event);
    if (verdict != VERDICT_PASS)
        add(out, ": ", event->text);
    return WEIGHTS[verdict];
}

static LogWeight word_alarm(GString *out, const Event *event)
{
    add(out, " ", event->status);
    if (event->name && !(event->text && strstr(event->text, event->name)))
        add(out, " ", event->name);
    if (event->link && event->name && !g_str_has_suffix(event->name, event->link))
        add(out, " on ", event->link);
    add(out, ": ", event->text);
    return g_strcmp0(event->status, "alarm") == 0     ? LOG_TROUBLE
           : g_strcmp0(event->status, "warning") == 0 ? LOG_WARNING
                                                      : LOG_NOTABLE;
}

static LogWeight word_link(GString *out, const Event *event)
{
    add(out, " link ", event->link);
    add(out, " is ", event->status);
    add(out, ": ", event->text);
    return g_strcmp0(event->status, "up") == 0 ? LOG_ROUTINE : LOG_WARNING;
}

static LogWeight word_sample(GString *out, const Event *event)
{
    add(out, " recorded ", event->name);
    add(out, ": ", event->observed);
    return LOG_ROUTINE;
}

static LogWeight word_note(GString *out, const Event *event)
{
    add(out, " ", event->text);
    return event->satellite == NO_SATELLITE ? LOG_NOTABLE : LOG_ROUTINE;
}

static LogWeight word_question(GString *out, const Event *event)
{
    g_string_append(out, " asks at");
    add_step(out, event);
    add(out, ": ", event->text);
    return LOG_ROUTINE;
}

static LogWeight word_operator(GString *out, const Event *event)
{
    add(out, event->kind == EVENT_ANSWER ? " answer: " : " order: ", event->status);
    add(out, " ", event->expected);
    add(out, ", by ", event->name);
    add(out, ": ", event->text);
    return LOG_NOTABLE;
}

static LogWeight word_stopped(GString *out, const Event *event)
{
    g_string_append(out, " stops");
    add(out, ": ", event->text);
    return LOG_WARNING;
}

static LogWeight word_finished(GString *out, const Event *event)
{
    add(out, " finished: ", event->status);
    return LOG_ROUTINE;
}

LogWeight log_line(GString *out, const Event *event, const char *satellite)
{
    static LogWeight (*const WORDINGS[EVENT_KIND_COUNT])(GString *, const Event *) = {
        [EVENT_RESULT] = word_result,     [EVENT_ALARM] = word_alarm,    [EVENT_LINK] = word_link,
        [EVENT_SAMPLE] = word_sample,     [EVENT_NOTE] = word_note,      [EVENT_QUESTION] = word_question,
        [EVENT_ANSWER] = word_operator,   [EVENT_ORDER] = word_operator, [EVENT_STOPPED] = word_stopped,
        [EVENT_FINISHED] = word_finished,
    };
    if (!WORDINGS[event->kind])
        return LOG_NOTHING;
    log_append_time(out, event->at);
    add(out, " ", satellite);
    return WORDINGS[event->kind](out, event);
}
