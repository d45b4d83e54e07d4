/* The tables of events in the order of time: what people did, variables, and the log. */
#include "report/page_sections.h"

/* With more lines of routine than this, none of them is printed. */
enum { MOST_PRINTED = 20 };

static void write_action(Draft *out, const Event *event)
{
    if (event->kind == EVENT_QUESTION) {
        g_autofree char *text = reason_words(event->question.text),
                        *choices = term_set_text(CHOICE_NAMES, event->question.choices);
        markup(out, "<td><td class=\"words\">Question %" PRId64 ": %s <small>%s</small><td>", event->question.number,
               text, choices);
    } else if (event->kind == EVENT_ANSWER) {
        g_autofree char *why = reason_words(event->answer.reason);
        markup(out, "<td>%s<td>Answer to %" PRId64 ": <b>%s%s%s</b><td>%s", event->answer.user, event->answer.question,
               CHOICE_NAMES[event->answer.choice], event->answer.value ? " " : "", event->answer.value, why);
    } else if (event->kind == EVENT_ORDER) {
        g_autofree char *why = reason_words(event->order.reason);
        markup(out, "<td>%s<td><b>%s</b> %s<td>%s", event->order.user, ORDER_NAMES[event->order.kind],
               event->order.subject, why);
    } else {
        markup(out, "<td>%s<td><b>resume</b> <td>", event->run_resumed.user);
    }
}

static void write_cells(Draft *out, const char *what, const char *about, Reason reason)
{
    g_autofree char *words = reason_words(reason);
    markup(out, "<td><b>%s</b><td>%s<td class=\"words\">%s", what, about, words);
}

static void write_entry(Draft *out, const Event *event)
{
    static const char *const ENDINGS[] = {
        [ENDING_COMPLETE] = "ended", [ENDING_STOPPED] = "stopped", [ENDING_UNSAFE] = "not safe"};
    switch (event->kind) {
    case EVENT_RUN_STARTED:
    case EVENT_RUN_RESUMED:
        markup(out, "<td><b>%s</b><td><td class=\"words\">by %s",
               event->kind == EVENT_RUN_STARTED ? "started" : "resumed", event->run_started.user);
        break;
    case EVENT_RUN_ENDED:
        write_cells(out, ENDINGS[event->run_ended.ending], NULL, event->run_ended.reason);
        break;
    case EVENT_FINISHED:
        markup(out, "<td><b>not safe</b><td><td class=\"words\">it was not sent %s", event->finished.owed);
        break;
    case EVENT_LINK:
        markup(out, "<td><b>%s</b><td>%s<td class=\"words\">%s", event->link.up ? "up" : "down", event->link.link,
               event->link.why);
        break;
    case EVENT_ALARM:
        write_cells(out, LEVEL_NAMES[event->alarm.level], event->alarm.name, event->alarm.reason);
        break;
    case EVENT_REPEAT:
        markup(out, "<td><b>%s</b><td>%s<td class=\"words\">command number %s",
               event->repeat.refused ? "repeat refused" : "repeated", event->repeat.link,
               words_integer(event->repeat.command_number).text);
        break;
    case EVENT_PLUGIN_NOTE:
        markup(out, "<td><b>%s</b><td>%s<td class=\"words\">%s", event->plugin_note.warning ? "warning" : NULL,
               event->plugin_note.plugin, event->plugin_note.text);
        break;
    case EVENT_STOPPED:
        write_cells(out, "stopped", NULL, event->stopped.reason);
        break;
    default:
        write_cells(out, reason_cause(event->note.reason) == CAUSE_RUN_WAS_CUT ? "interrupted" : NULL, NULL,
                    event->note.reason);
    }
}

static void begin_row(const Page *page, const Event *event, bool routine)
{
    markup(page->out, "\n<tr class=\"%s\"><td class=\"t\">%s<th>%s", routine ? "routine" : "",
           words_time(event->at).text,
           event->satellite == NO_SATELLITE ? "all" : run_summary_id(page->summary, event->satellite));
}

void page_variables(Page *page)
{
    const Timeline *timeline = page->summary->timeline;
    bool routine = timeline->variables->len > MOST_PRINTED;
    page_table(page->out, routine ? "stack routine" : "stack", "Time|Satellite|Step|Round|Name|Value");
    for (guint i = 0; i < timeline->variables->len; i++) {
        const Event *event = timeline->variables->pdata[i];
        const Assignment *variable = &event->variable;
        begin_row(page, event, false);
        markup(page->out, "<td>%s %s<td>%s<td>%s%s<td>%s", variable->step.label, ACTION_NAMES[variable->step.action],
               variable->step.round, variable->file ? "$" : "", variable->name,
               variable->value ? variable->value : "no value");
    }
    markup(page->out, "</table>");
    page_unprinted(page->out, routine ? timeline->variables->len : 0, "value");
    if (timeline->variables_left_out)
        markup(page->out, "<p class=\"rest\">%s more are in the record.</p>",
               words_count(timeline->variables_left_out).text);
}

void page_actions(Page *page)
{
    const GPtrArray *actions = page->summary->timeline->actions;
    if (!actions->len) {
        markup(page->out, "<p>Nobody was asked anything, and nobody intervened.</p>");
        return;
    }
    page_table(page->out, "stack", "Time|Satellite|User|Action|Reason");
    for (guint i = 0; i < actions->len; i++) {
        begin_row(page, actions->pdata[i], false);
        write_action(page->out, actions->pdata[i]);
    }
    markup(page->out, "</table>");
}

void page_log(Page *page)
{
    static const char *const NOUNS[LOG_KIND_COUNT] = {"routine line", "alarm line", "link change", "repeated command",
                                                      "other note"};
    const RunLog *log = &page->summary->timeline->log;
    bool brief = log->counts[LOG_ROUTINE] > MOST_PRINTED;
    page_table(page->out, "stack", "Time|Satellite|Event|About|What");
    for (guint i = 0; i < log->events->len; i++) {
        begin_row(page, log->events->pdata[i], brief && run_log_kind(log->events->pdata[i]) == LOG_ROUTINE);
        write_entry(page->out, log->events->pdata[i]);
    }
    markup(page->out, "</table>");
    page_unprinted(page->out, brief ? log->counts[LOG_ROUTINE] : 0, NOUNS[LOG_ROUTINE]);
    for (LogKind kind = 0; kind < LOG_KIND_COUNT; kind++) {
        if (log->left_out[kind])
            markup(page->out, "<p class=\"rest\">The record also has %s.</p>",
                   words_counted(log->left_out[kind], NOUNS[kind]).text);
    }
}
