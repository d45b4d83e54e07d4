#include "report/run_log.h"

#include "event/pack.h"

enum { MOST_OF_A_KIND = 1000 };

RunLog run_log_new(void)
{
    return (RunLog){.events = g_ptr_array_new_with_free_func(g_free)};
}

void run_log_clear(RunLog *log)
{
    g_ptr_array_unref(log->events);
}

static LogKind kind_of_note(Cause cause)
{
    switch (cause) {
    case CAUSE_IF_TRUE:
    case CAUSE_IF_FALSE:
    case CAUSE_CLEANUP_STARTED:
    case CAUSE_GUARD_IN_FORCE:
    case CAUSE_GUARD_ENDED:
    case CAUSE_LIMIT_SET:
    case CAUSE_NOTED:
    case CAUSE_STATED:
    case CAUSE_SAID:
    case CAUSE_TRAFFIC_KEPT:
        return LOG_ROUTINE;
    case CAUSE_RUN_WAS_CUT:
    case CAUSE_HELD:
    case CAUSE_CLEANUP_NOT_WORKED_OUT:
        return LOG_ESSENTIAL;
    default:
        return LOG_NOTABLE;
    }
}

LogKind run_log_kind(const Event *event)
{
    switch (event->kind) {
    case EVENT_NOTE:
        return kind_of_note(reason_cause(event->note.reason));
    case EVENT_PLUGIN_NOTE:
        return event->plugin_note.warning ? LOG_NOTABLE : LOG_ROUTINE;
    case EVENT_REPEAT:
        return LOG_REPEAT;
    case EVENT_ALARM:
        return LOG_ALARM;
    case EVENT_LINK:
        return LOG_LINK;
    default:
        return LOG_ESSENTIAL;
    }
}

void run_log_add(RunLog *log, const Event *event)
{
    LogKind kind = run_log_kind(event);
    if (log->counts[kind] >= MOST_OF_A_KIND && kind != LOG_ESSENTIAL) {
        log->left_out[kind]++;
        return;
    }
    log->counts[kind]++;
    g_ptr_array_add(log->events, event_copy(event));
}

/* A run that is killed cannot say so. It shows by an end that is missing. */
static void note_interruption(RunLog *log)
{
    g_autoptr(GString) reason = reason_add(NULL, CAUSE_RUN_WAS_CUT);
    if (log->newest)
        run_log_add(log, &(Event){EVENT_NOTE, NO_SATELLITE, log->held ? log->held - 1 : log->newest,
                                  .note = {reason_in(reason)}});
    log->held = 0;
}

void run_log_take(RunLog *log, const Event *event)
{
    EventKind kind = event->kind;
    if (kind == EVENT_RUN_RESUMED)
        note_interruption(log);
    if (kind == EVENT_NOTE && reason_cause(event->note.reason) == CAUSE_HELD)
        log->held = log->held ? MIN(log->held, event->at) : event->at;
    if (kind <= EVENT_RUN_ENDED)
        log->newest = kind == EVENT_RUN_ENDED ? 0 : event->at;
    else if (log->newest)
        log->newest = MAX(log->newest, event->at);
    if (kind <= EVENT_RUN_ENDED || kind == EVENT_NOTE || kind == EVENT_PLUGIN_NOTE || kind == EVENT_REPEAT ||
        kind == EVENT_STOPPED || (kind == EVENT_FINISHED && event->finished.owed))
        run_log_add(log, event);
}

static int compare_times(gconstpointer left, gconstpointer right)
{
    Nanos a = (*(const Event *const *)left)->at, b = (*(const Event *const *)right)->at;
    return (a > b) - (a < b);
}

void run_log_end(RunLog *log, bool live)
{
    if (!live)
        note_interruption(log);
    g_ptr_array_sort(log->events, compare_times);
}
