#include "report/timeline.h"

#include "event/pack.h"

#include <math.h>
#include <string.h>

static guint hash_key(gconstpointer pointer)
{
    const TimelineKey *key = pointer;
    return g_str_hash(key->name) * 1021 + key->satellite;
}

static int compare_keys(gconstpointer left, gconstpointer right)
{
    const TimelineKey *a = *(const TimelineKey *const *)left, *b = *(const TimelineKey *const *)right;
    int order = strcmp(a->name, b->name);
    return order ? order : a->satellite - b->satellite;
}

static gboolean equal_keys(gconstpointer left, gconstpointer right)
{
    return compare_keys(&left, &right) == 0;
}

static TimelineList list_new(GDestroyNotify destroy)
{
    return (TimelineList){g_ptr_array_new_with_free_func(destroy), g_hash_table_new(hash_key, equal_keys)};
}

static void list_clear(TimelineList *list)
{
    g_ptr_array_unref(list->all);
    g_hash_table_unref(list->by_key);
}

static const char *keep(Timeline *timeline, const char *text)
{
    return g_string_chunk_insert_const(timeline->texts, text ? text : "");
}

/* A new entry is zeros but for its key. */
static void *entry_of(Timeline *timeline, TimelineList *list, int satellite, const char *name, size_t size)
{
    TimelineKey *entry = g_hash_table_lookup(list->by_key, &(TimelineKey){satellite, name ? name : ""});
    if (!entry) {
        entry = g_malloc0(size);
        *entry = (TimelineKey){satellite, keep(timeline, name)};
        g_ptr_array_add(list->all, entry);
        g_hash_table_add(list->by_key, entry);
    }
    return entry;
}

/* Appends to `slots`, which has room, or widens its last. Returns the new count. */
static guint merge_slot(TrendSlot *slots, guint count, TrendSlot slot)
{
    if (!count || slots[count - 1].slot < slot.slot) {
        slots[count] = slot;
        return count + 1;
    }
    slots[count - 1].low = MIN(slots[count - 1].low, slot.low);
    slots[count - 1].high = MAX(slots[count - 1].high, slot.high);
    return count;
}

static void halve_slots(TrendLine *line)
{
    TrendSlot *slots = (TrendSlot *)line->slots->data;
    guint count = 0;
    for (guint i = 0; i < line->slots->len; i++) {
        slots[i].slot /= 2;
        count = merge_slot(slots, count, slots[i]);
    }
    g_array_set_size(line->slots, count);
    line->slot_width *= 2;
}

static void take_trend(Timeline *timeline, const Event *event, Nanos start)
{
    const RecordedValue *sample = &event->sample;
    TrendSpan span = event->kind == EVENT_TREND
                         ? event->trend
                         : (TrendSpan){sample->parameter, sample->unit, 0, sample->value, sample->value, sample->value};
    double low = span.low, high = span.high;
    if (!isfinite(low) || !isfinite(high))
        return;
    TrendLine *line = entry_of(timeline, &timeline->trends, event->satellite, span.parameter, sizeof *line);
    if (!line->slots)
        *line = (TrendLine){line->key,
                            keep(timeline, span.unit),
                            g_array_new(FALSE, FALSE, sizeof(TrendSlot)),
                            NANOS_PER_MILLI,
                            low,
                            high,
                            0};
    line->low = MIN(line->low, low);
    line->high = MAX(line->high, high);
    line->last = span.last;
    Nanos since = MAX(event->at - start + span.span / 2, 0);
    while (since / line->slot_width >= TREND_SLOTS)
        halve_slots(line);
    guint count = line->slots->len;
    TrendSlot slot = {since / line->slot_width, (double)since / NANOS_PER_SECOND, low, high};
    g_array_set_size(line->slots, count + 1);
    g_array_set_size(line->slots, merge_slot((TrendSlot *)line->slots->data, count, slot));
}

static void take_log(Timeline *timeline, const Event *event, G_GNUC_UNUSED Nanos start)
{
    if (timeline->logged++ < TIMELINE_MOST_LOGGED)
        g_ptr_array_add(timeline->log, event_copy(event));
}

static void take_action(Timeline *timeline, const Event *event, G_GNUC_UNUSED Nanos start)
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
static void take_alarm(Timeline *timeline, const Event *event, Nanos start)
{
    const Alarm *alarm = &event->alarm;
    AlarmHistory *history = entry_of(timeline, &timeline->alarms, event->satellite, alarm->name, sizeof *history);
    if (!history->text || (alarm->level == LEVEL_ALARM && !history->alarms)) {
        g_autofree char *words = reason_words(alarm->reason);
        history->text = keep(timeline, words);
        history->source = alarm->source;
        history->first_at = event->at;
    }
    if (!history->level_by_link)
        history->level_by_link = g_hash_table_new(NULL, NULL);
    char *link = (char *)keep(timeline, alarm->link);
    g_hash_table_remove(history->level_by_link, link);
    if (!g_hash_table_find(history->level_by_link, is_as_bad, GINT_TO_POINTER(alarm->level))) {
        history->alarms += alarm->level == LEVEL_ALARM;
        history->warnings += alarm->level == LEVEL_WARNING;
    }
    if (alarm->level != LEVEL_CLEARED)
        g_hash_table_insert(history->level_by_link, link, GINT_TO_POINTER(alarm->level));
    take_log(timeline, event, start);
}

static LinkHistory *link_of(Timeline *timeline, int satellite, const char *name)
{
    return entry_of(timeline, &timeline->links, satellite, name, sizeof(LinkHistory));
}

static void end_outage(LinkHistory *link, Nanos at)
{
    if (link->down_since)
        link->downtime += MAX(at - link->down_since, 0);
    link->down_since = 0;
}

static void take_link(Timeline *timeline, const Event *event, Nanos start)
{
    LinkHistory *link = link_of(timeline, event->satellite, event->link.link);
    bool up = event->link.up;
    if (!up || link->down_since)
        take_log(timeline, event, start);
    link->losses += link->up && !up;
    link->up = up;
    end_outage(link, event->at);
    link->down_since = up ? 0 : event->at;
}

static void take_counter(Timeline *timeline, const Event *event, G_GNUC_UNUSED Nanos start)
{
    LinkCount *count = &link_of(timeline, event->satellite, event->counter.link)->counts[event->counter.counter];
    /* A count starts again with each worker. */
    count->total += event->counter.count - (event->counter.count >= count->latest ? count->latest : 0);
    count->latest = event->counter.count;
}

static void take_resume(Timeline *timeline, const Event *event, Nanos start)
{
    for (guint i = 0; i < timeline->links.all->len; i++) {
        LinkHistory *link = timeline->links.all->pdata[i];
        for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
            link->counts[counter].latest = 0;
    }
    take_action(timeline, event, start);
}

/* A long loop's rounds must not crowd out the rest. */
static void take_variable(Timeline *timeline, const Event *event, G_GNUC_UNUSED Nanos start)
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

void timeline_take(Timeline *timeline, const Event *event, Nanos start)
{
    static void (*const TAKERS[EVENT_KIND_COUNT])(Timeline *, const Event *, Nanos) = {
        [EVENT_SAMPLE] = take_trend, [EVENT_TREND] = take_trend,        [EVENT_ALARM] = take_alarm,
        [EVENT_LINK] = take_link,    [EVENT_COUNTER] = take_counter,    [EVENT_NOTE] = take_log,
        [EVENT_STOPPED] = take_log,  [EVENT_QUESTION] = take_action,    [EVENT_ANSWER] = take_action,
        [EVENT_ORDER] = take_action, [EVENT_RUN_RESUMED] = take_resume, [EVENT_VARIABLE] = take_variable,
        [EVENT_REPEAT] = take_log,   [EVENT_PLUGIN_NOTE] = take_log,
    };
    if (TAKERS[event->kind])
        TAKERS[event->kind](timeline, event, start);
}

void timeline_end(Timeline *timeline, Nanos end)
{
    for (guint i = 0; i < timeline->links.all->len; i++)
        end_outage(timeline->links.all->pdata[i], end);
    g_ptr_array_sort(timeline->trends.all, compare_keys);
    g_ptr_array_sort(timeline->alarms.all, compare_keys);
    g_ptr_array_sort(timeline->links.all, compare_keys);
}

size_t timeline_same_name(const TimelineList *list, size_t first)
{
    const TimelineKey *const *keys = (const TimelineKey *const *)list->all->pdata;
    size_t end = first;
    while (end < list->all->len && keys[end]->name == keys[first]->name)
        end++;
    return end - first;
}

static void trend_free(void *line)
{
    g_array_unref(((TrendLine *)line)->slots);
    g_free(line);
}

Timeline *timeline_new(void)
{
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){.trends = list_new(trend_free),
                           .alarms = list_new(alarm_free),
                           .links = list_new(g_free),
                           .actions = g_ptr_array_new_with_free_func(g_free),
                           .variables = g_ptr_array_new_with_free_func(g_free),
                           .variables_by_row = g_hash_table_new(NULL, NULL),
                           .log = g_ptr_array_new_with_free_func(g_free),
                           .texts = g_string_chunk_new(1 << 12)};
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    list_clear(&timeline->trends);
    list_clear(&timeline->alarms);
    list_clear(&timeline->links);
    g_ptr_array_unref(timeline->actions);
    g_ptr_array_unref(timeline->variables);
    g_hash_table_unref(timeline->variables_by_row);
    g_ptr_array_unref(timeline->log);
    g_string_chunk_free(timeline->texts);
    g_free(timeline);
}
