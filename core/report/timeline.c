#include "report/timeline.h"

#include "event/pack.h"
#include "report/format.h"

#include <math.h>

static void take_action(Timeline *timeline, const Event *event)
{
    g_ptr_array_add(timeline->actions, event_copy(event));
}

static void alarm_free(void *history)
{
    g_hash_table_unref(((AlarmHistory *)history)->level_by_link);
    g_free(history);
}

static gboolean is_as_bad(G_GNUC_UNUSED void *link, void *level, void *wanted)
{
    return GPOINTER_TO_INT(level) >= GPOINTER_TO_INT(wanted);
}

/* What two links show at once has happened once. */
static void take_alarm(Timeline *timeline, const Event *event)
{
    const Alarm *alarm = &event->alarm;
    AlarmHistory *history = timeline_entry(&timeline->alarms, event->satellite, alarm->name, sizeof *history);
    if (!history->text || (alarm->level == LEVEL_ALARM && !history->alarms)) {
        g_autofree char *words = reason_words(alarm->reason);
        history->text = timeline_keep(&timeline->alarms, words);
        history->source = alarm->source;
        history->first_at = event->at;
        history->result =
            (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(timeline->last_results, GINT_TO_POINTER(event->satellite)));
    }
    history->since = history->since ? history->since : event->at;
    Cause cause = reason_cause(alarm->reason);
    history->above |= cause == CAUSE_ABOVE_RED || cause == CAUSE_ABOVE_YELLOW;
    history->below |= cause == CAUSE_BELOW_RED || cause == CAUSE_BELOW_YELLOW;
    history->cleared_at = alarm->level == LEVEL_CLEARED ? event->at : history->cleared_at;
    if (!history->level_by_link)
        history->level_by_link = g_hash_table_new(NULL, NULL);
    char *link = (char *)timeline_keep(&timeline->alarms, alarm->link);
    g_hash_table_remove(history->level_by_link, link);
    if (!g_hash_table_find(history->level_by_link, is_as_bad, GINT_TO_POINTER(alarm->level))) {
        history->alarms += alarm->level == LEVEL_ALARM;
        history->warnings += alarm->level == LEVEL_WARNING;
    }
    if (alarm->level != LEVEL_CLEARED)
        g_hash_table_insert(history->level_by_link, link, GINT_TO_POINTER(alarm->level));
    run_log_add(&timeline->log, event);
}

static LinkHistory *link_of(Timeline *timeline, int satellite, const char *name)
{
    return timeline_entry(&timeline->links, satellite, name, sizeof(LinkHistory));
}

static void end_outage(LinkHistory *link, Nanos at)
{
    if (link->down_since)
        link->downtime += MAX(at - link->down_since, 0);
    link->down_since = 0;
}

static void take_link(Timeline *timeline, const Event *event)
{
    LinkHistory *link = link_of(timeline, event->satellite, event->link.link);
    bool up = event->link.up;
    if (!up || link->down_since)
        run_log_add(&timeline->log, event);
    link->losses += link->up && !up;
    link->up = up;
    end_outage(link, event->at);
    link->down_since = up ? 0 : event->at;
}

static void take_counter(Timeline *timeline, const Event *event)
{
    LinkCount *count = &link_of(timeline, event->satellite, event->counter.link)->counts[event->counter.counter];
    /* A count starts again with each worker. */
    count->total += event->counter.count - (event->counter.count >= count->latest ? count->latest : 0);
    count->latest = event->counter.count;
}

/* An attempt whose command could not leave gives its intent again. */
static void take_intent(Timeline *timeline, const Event *event)
{
    LinkHistory *link = link_of(timeline, event->satellite, event->intent.step.link);
    link->commands += link->attempt != event->intent.attempt;
    link->attempt = event->intent.attempt;
}

static void take_result(Timeline *timeline, const Event *event)
{
    const Result *result = &event->result;
    TimelineKey key = {event->satellite, result->step.link ? result->step.link : ""};
    LinkHistory *link = g_hash_table_lookup(timeline->links.by_key, &key);
    if (link && result->attempt && link->attempt == result->attempt && result->delivery == DELIVERY_NOT_SENT)
        link->commands--;
}

static void take_resume(Timeline *timeline, const Event *event)
{
    for (guint i = 0; i < timeline->links.all->len; i++) {
        LinkHistory *link = timeline->links.all->pdata[i];
        for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
            link->counts[counter].latest = 0;
    }
    take_action(timeline, event);
}

/* A long loop's rounds must not crowd out the rest. */
static void take_variable(Timeline *timeline, const Event *event)
{
    enum { MOST = 3000, MOST_OF_A_ROW = 300 };
    if (!event->variable.name || event->variable.kept_for)
        return;
    void *row = GSIZE_TO_POINTER(event->variable.step.row);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(timeline->variables_by_row, row));
    if (count >= MOST_OF_A_ROW || timeline->variables->len >= MOST) {
        timeline->variables_left_out++;
        return;
    }
    g_hash_table_insert(timeline->variables_by_row, row, GUINT_TO_POINTER(count + 1));
    g_ptr_array_add(timeline->variables, event_copy(event));
}

void timeline_take(Timeline *timeline, int64_t sequence, const Event *event, Nanos start)
{
    static void (*const TAKERS[EVENT_KIND_COUNT])(Timeline *, const Event *) = {
        [EVENT_ALARM] = take_alarm,       [EVENT_LINK] = take_link,     [EVENT_COUNTER] = take_counter,
        [EVENT_INTENT] = take_intent,     [EVENT_RESULT] = take_result, [EVENT_QUESTION] = take_action,
        [EVENT_ANSWER] = take_action,     [EVENT_ORDER] = take_action,  [EVENT_RUN_RESUMED] = take_resume,
        [EVENT_VARIABLE] = take_variable,
    };
    if (event->kind == EVENT_RESULT)
        g_hash_table_insert(timeline->last_results, GINT_TO_POINTER(event->satellite), GSIZE_TO_POINTER(sequence));
    trend_line_take(&timeline->trends, event, start);
    run_log_take(&timeline->log, event);
    if (TAKERS[event->kind])
        TAKERS[event->kind](timeline, event);
}

void timeline_end(Timeline *timeline, Nanos end, bool live)
{
    for (guint i = 0; i < timeline->links.all->len; i++) {
        LinkHistory *link = timeline->links.all->pdata[i];
        end_outage(link, end);
        link->counts[COUNTER_COMMANDS].total = MAX(link->counts[COUNTER_COMMANDS].total, link->commands);
    }
    timeline_sort(&timeline->trends);
    timeline_sort(&timeline->alarms);
    timeline_sort(&timeline->links);
    run_log_end(&timeline->log, live);
}

char *timeline_alarm_words(const Timeline *timeline, const AlarmHistory *alarm, Nanos start)
{
    const TrendLine *line = g_hash_table_lookup(timeline->trends.by_key, &alarm->key);
    GString *text = g_string_new(alarm->text);
    double end = g_hash_table_size(alarm->level_by_link) ? INFINITY : seconds_since(start, alarm->cleared_at), low,
           high;
    if (!line || line->labels || !trend_line_extremes(line, seconds_since(start, alarm->since), end, &low, &high))
        return g_string_free(text, FALSE);
    const char *space = *line->unit ? " " : "";
    if (alarm->above)
        g_string_append_printf(text, _("; its highest was %s%s%s"), words_number(high).text, space, line->unit);
    if (alarm->below)
        g_string_append_printf(text, _("; its lowest was %s%s%s"), words_number(low).text, space, line->unit);
    return g_string_free(text, FALSE);
}

Timeline *timeline_new(void)
{
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){.trends = timeline_list_new(trend_line_free),
                           .alarms = timeline_list_new(alarm_free),
                           .links = timeline_list_new(g_free),
                           .actions = g_ptr_array_new_with_free_func(g_free),
                           .variables = g_ptr_array_new_with_free_func(g_free),
                           .variables_by_row = g_hash_table_new(NULL, NULL),
                           .log = run_log_new(),
                           .last_results = g_hash_table_new(NULL, NULL)};
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    timeline_list_clear(&timeline->trends);
    timeline_list_clear(&timeline->alarms);
    timeline_list_clear(&timeline->links);
    g_ptr_array_unref(timeline->actions);
    g_ptr_array_unref(timeline->variables);
    g_hash_table_unref(timeline->variables_by_row);
    run_log_clear(&timeline->log);
    g_hash_table_unref(timeline->last_results);
    g_free(timeline);
}
