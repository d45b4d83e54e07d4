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
    bool single = event->kind == EVENT_SAMPLE;
    double low = single ? event->value : event->low, high = single ? event->value : event->high;
    if (!isfinite(low) || !isfinite(high))
        return;
    TrendLine *line = entry_of(timeline, &timeline->trends, event->satellite, event->name, sizeof *line);
    if (!line->slots)
        *line = (TrendLine){line->key,
                            keep(timeline, event->unit),
                            g_array_new(FALSE, FALSE, sizeof(TrendSlot)),
                            NANOS_PER_MILLI,
                            low,
                            high,
                            0};
    line->low = MIN(line->low, low);
    line->high = MAX(line->high, high);
    line->last = event->value;
    Nanos since = MAX(event->at - start + (single ? 0 : event->elapsed / 2), 0);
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
    AlarmHistory *history = entry_of(timeline, &timeline->alarms, event->satellite, event->name, sizeof *history);
    bool alarm = g_strcmp0(event->status, "alarm") == 0, warning = g_strcmp0(event->status, "warning") == 0;
    if (!history->text || (alarm && !history->alarms)) {
        history->text = keep(timeline, event->text);
        history->first_at = event->at;
    }
    if (!history->level_by_link)
        history->level_by_link = g_hash_table_new(NULL, NULL);
    char *link = (char *)keep(timeline, event->link);
    g_hash_table_remove(history->level_by_link, link);
    if (!g_hash_table_find(history->level_by_link, is_as_bad, GINT_TO_POINTER(1 + alarm))) {
        history->alarms += alarm;
        history->warnings += warning;
    }
    if (alarm || warning)
        g_hash_table_insert(history->level_by_link, link, GINT_TO_POINTER(1 + alarm));
    take_log(timeline, event, start);
}

static LinkHistory *link_of(Timeline *timeline, const Event *event)
{
    LinkHistory *link = entry_of(timeline, &timeline->links, event->satellite, event->link, sizeof *link);
    if (!link->counts)
        link->counts = g_array_new(FALSE, FALSE, sizeof(LinkCount));
    return link;
}

static void end_outage(LinkHistory *link, Nanos at)
{
    if (link->down_since)
        link->downtime += MAX(at - link->down_since, 0);
    link->down_since = 0;
}

static void take_link(Timeline *timeline, const Event *event, Nanos start)
{
    LinkHistory *link = link_of(timeline, event);
    bool up = g_strcmp0(event->status, "up") == 0;
    if (!up || link->down_since)
        take_log(timeline, event, start);
    link->losses += link->up && !up;
    link->up = up;
    end_outage(link, event->at);
    link->down_since = up ? 0 : event->at;
}

static void take_counter(Timeline *timeline, const Event *event, G_GNUC_UNUSED Nanos start)
{
    GArray *counts = link_of(timeline, event)->counts;
    const char *name = keep(timeline, event->name);
    guint i = 0;
    while (i < counts->len && g_array_index(counts, LinkCount, i).name != name)
        i++;
    if (i == counts->len)
        g_array_append_vals(counts, &(LinkCount){.name = name}, 1);
    /* A count starts again with each worker. */
    LinkCount *count = &g_array_index(counts, LinkCount, i);
    count->total += event->number - (event->number >= count->latest ? count->latest : 0);
    count->latest = event->number;
}

static void take_resume(Timeline *timeline, const Event *event, Nanos start)
{
    for (guint i = 0; i < timeline->links.all->len; i++) {
        const LinkHistory *link = timeline->links.all->pdata[i];
        for (guint k = 0; k < link->counts->len; k++)
            g_array_index(link->counts, LinkCount, k).latest = 0;
    }
    take_action(timeline, event, start);
}

void timeline_take(Timeline *timeline, const Event *event, Nanos start)
{
    static void (*const TAKERS[EVENT_KIND_COUNT])(Timeline *, const Event *, Nanos) = {
        [EVENT_SAMPLE] = take_trend, [EVENT_TREND] = take_trend,        [EVENT_ALARM] = take_alarm,
        [EVENT_LINK] = take_link,    [EVENT_COUNTER] = take_counter,    [EVENT_NOTE] = take_log,
        [EVENT_STOPPED] = take_log,  [EVENT_QUESTION] = take_action,    [EVENT_ANSWER] = take_action,
        [EVENT_ORDER] = take_action, [EVENT_RUN_RESUMED] = take_resume,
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

static void link_free(void *link)
{
    g_array_unref(((LinkHistory *)link)->counts);
    g_free(link);
}

Timeline *timeline_new(void)
{
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){.trends = list_new(trend_free),
                           .alarms = list_new(alarm_free),
                           .links = list_new(link_free),
                           .actions = g_ptr_array_new_with_free_func(g_free),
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
    g_ptr_array_unref(timeline->log);
    g_string_chunk_free(timeline->texts);
    g_free(timeline);
}
