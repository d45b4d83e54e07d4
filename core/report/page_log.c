/* The tables of events in the order of time: what people did, variables, and the log. */
#include "codec/said.h"
#include "event/keyword_words.h"
#include "report/page_sections.h"

/* With more lines of routine than this, none of them is printed. */
enum { MOST_PRINTED = 20 };

/* "yes|no", in the words that the consoles showed. */
static char *choice_words(unsigned choices)
{
    GString *text = g_string_new(NULL);
    for (Choice choice = 0; CHOICE_NAMES[choice]; choice++)
        if (choices >> choice & 1)
            g_string_append_printf(text, "%s%s", text->len ? "|" : "", keyword_words(CHOICE_NAMES[choice]));
    return g_string_free(text, FALSE);
}

static void write_action(Draft *out, const Event *event)
{
    if (event->kind == EVENT_QUESTION) {
        g_autofree char *text = reason_words(event->question.text), *choices = choice_words(event->question.choices);
        markup(out, "<td><td class=\"words\">%s %s <small>%s</small><td>",
               phrase_format(_("Question %jd:"), event->question.number).text, text, choices);
    } else if (event->kind == EVENT_ANSWER) {
        g_autofree char *why = reason_words(event->answer.reason);
        markup(out, "<td>%s<td>%s <b>%s%s%s</b><td>%s", event->answer.user,
               phrase_format(_("Answer to %jd:"), event->answer.question).text,
               keyword_words(CHOICE_NAMES[event->answer.choice]), event->answer.value ? " " : "", event->answer.value,
               why);
    } else if (event->kind == EVENT_ORDER) {
        g_autofree char *why = reason_words(event->order.reason);
        markup(out, "<td>%s<td><b>%s</b> %s<td>%s", event->order.user, keyword_words(ORDER_NAMES[event->order.kind]),
               event->order.subject, why);
    } else {
        markup(out, "<td>%s<td><b>%s</b> <td>", event->run_resumed.user, translate_in("action", "resume"));
    }
}

static void begin_cells(Draft *out, const char *what, const char *about)
{
    markup(out, "<td><b>%s</b><td>%s<td class=\"words\">", what, about);
}

static void write_cells(Draft *out, const char *what, const char *about, Reason reason)
{
    g_autofree char *words = reason_words(reason);
    begin_cells(out, what, about);
    markup(out, "%s", words);
}

static void write_said(Draft *out, const char *what, const char *about, const char *english)
{
    g_autofree char *words = said_translated(english ? english : "");
    begin_cells(out, what, about);
    markup(out, "%s", words);
}

static void write_alarm(Draft *out, const Alarm *alarm)
{
    g_autofree char *name = keyword_alarm_title(alarm->name);
    write_cells(out, alarm->level == LEVEL_CLEARED ? _("cleared") : _(LEVEL_NAMES[alarm->level]), name, alarm->reason);
}

static void write_entry(Draft *out, const Event *event)
{
    static const char *const ENDINGS[] = {
        [ENDING_COMPLETE] = N_("ended"), [ENDING_STOPPED] = N_("stopped"), [ENDING_UNSAFE] = N_("not safe")};
    switch (event->kind) {
    case EVENT_RUN_STARTED:
    case EVENT_RUN_RESUMED:
        begin_cells(out, event->kind == EVENT_RUN_STARTED ? _("started") : _("resumed"), NULL);
        markup(out, _("by %s"), event->run_started.user);
        break;
    case EVENT_RUN_ENDED:
        write_cells(out, _(ENDINGS[event->run_ended.ending]), NULL, event->run_ended.reason);
        break;
    case EVENT_FINISHED:
        begin_cells(out, _("not safe"), NULL);
        markup(out, _("it was not sent %s"), event->finished.owed);
        break;
    case EVENT_LINK:
        write_said(out, event->link.up ? translate_in("link", "up") : translate_in("link", "down"), event->link.link,
                   event->link.why);
        break;
    case EVENT_ALARM:
        write_alarm(out, &event->alarm);
        break;
    case EVENT_REPEAT:
        begin_cells(out, event->repeat.refused ? _("repeat refused") : _("repeated"), event->repeat.link);
        markup(out, _("command number %s"), words_integer(event->repeat.command_number).text);
        break;
    case EVENT_PLUGIN_NOTE:
        write_said(out, event->plugin_note.warning ? _("warning") : NULL, event->plugin_note.plugin,
                   event->plugin_note.text);
        break;
    case EVENT_STOPPED:
        write_cells(out, _("stopped"), NULL, event->stopped.reason);
        break;
    default:
        write_cells(out, reason_cause(event->note.reason) == CAUSE_RUN_WAS_CUT ? _("interrupted") : NULL, NULL,
                    event->note.reason);
    }
}

static void begin_row(const Page *page, const Event *event, bool routine)
{
    markup(page->out, "\n<tr class=\"%s\"><td class=\"t\">%s<th>%s", routine ? "routine" : "",
           words_time(event->at).text,
           event->satellite == NO_SATELLITE ? _("all") : run_summary_id(page->summary, event->satellite));
}

void page_variables(Page *page)
{
    const Timeline *timeline = page->summary->timeline;
    bool routine = timeline->variables->len > MOST_PRINTED;
    page_table(page->out, routine ? "stack routine" : "stack", _("Time|Satellite|Step|Round|Name|Value"));
    for (guint i = 0; i < timeline->variables->len; i++) {
        const Event *event = timeline->variables->pdata[i];
        const Assignment *variable = &event->variable;
        begin_row(page, event, false);
        markup(page->out, "<td>%s %s<td>%s<td>%s%s<td>%s", variable->step.label, ACTION_NAMES[variable->step.action],
               variable->step.round, variable->file ? "$" : "", variable->name, words_observed(variable->value));
    }
    markup(page->out, "</table>");
    page_unprinted(page->out, routine ? timeline->variables->len : 0,
                   COUNTED("%s value", "%s values", timeline->variables->len).text);
    if (timeline->variables_left_out)
        markup(page->out, "<p class=\"rest\">%s</p>",
               COUNTED("%s more is in the record.", "%s more are in the record.", timeline->variables_left_out).text);
}

void page_actions(Page *page)
{
    const GPtrArray *actions = page->summary->timeline->actions;
    if (!actions->len) {
        markup(page->out, "<p>%s</p>", _("Nobody was asked anything, and nobody intervened."));
        return;
    }
    page_table(page->out, "stack", _("Time|Satellite|User|Action|Reason"));
    for (guint i = 0; i < actions->len; i++) {
        begin_row(page, actions->pdata[i], false);
        write_action(page->out, actions->pdata[i]);
    }
    markup(page->out, "</table>");
}

static Phrase count_lines(LogKind kind, int64_t count)
{
    switch (kind) {
    case LOG_ROUTINE:
        return COUNTED("%s routine line", "%s routine lines", count);
    case LOG_ALARM:
        return COUNTED("%s alarm line", "%s alarm lines", count);
    case LOG_LINK:
        return COUNTED("%s link change", "%s link changes", count);
    case LOG_REPEAT:
        return COUNTED("%s repeated command", "%s repeated commands", count);
    default:
        return COUNTED("%s other note", "%s other notes", count);
    }
}

void page_log(Page *page)
{
    const RunLog *log = &page->summary->timeline->log;
    bool brief = log->counts[LOG_ROUTINE] > MOST_PRINTED;
    page_table(page->out, "stack", _("Time|Satellite|Event|About|What"));
    for (guint i = 0; i < log->events->len; i++) {
        begin_row(page, log->events->pdata[i], brief && run_log_kind(log->events->pdata[i]) == LOG_ROUTINE);
        write_entry(page->out, log->events->pdata[i]);
    }
    markup(page->out, "</table>");
    page_unprinted(page->out, brief ? log->counts[LOG_ROUTINE] : 0,
                   count_lines(LOG_ROUTINE, log->counts[LOG_ROUTINE]).text);
    for (LogKind kind = 0; kind < LOG_KIND_COUNT; kind++) {
        if (log->left_out[kind])
            markup(page->out, "<p class=\"rest\">%s</p>",
                   phrase_format(_("The record also has %s."), count_lines(kind, log->left_out[kind]).text).text);
    }
}
