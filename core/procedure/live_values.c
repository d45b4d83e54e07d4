#include "procedure/live_values.h"

#include <math.h>

#define SHOW_EVERY (NANOS_PER_SECOND / 10)

typedef struct {
    const Parameter *parameter;
    char *name;
    int watchers;
    int link;         /* that brought a value not yet shown, or -1 */
    double low, high; /* since the last was shown */
} Watched;

struct LiveValues {
    const Judge *judge;
    LimitWatch *const *limits;
    EventSink sink;
    GHashTable *by_packet; /* to a GArray of Watched */
    Nanos shown;
    bool has_news;
};

LiveValues *live_values_new(const Judge *judge, LimitWatch *const *limits, EventSink sink)
{
    LiveValues *values = g_new(LiveValues, 1);
    *values =
        (LiveValues){judge,        limits, sink, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                     -NANOS_NEVER, false};
    return values;
}

void live_values_free(LiveValues *values)
{
    g_hash_table_unref(values->by_packet);
    g_free(values);
}

static void watched_clear(void *watched)
{
    g_free(((Watched *)watched)->name);
}

static Watched *find(GArray *list, const char *name)
{
    for (guint i = 0; list && i < list->len; i++)
        if (g_str_equal(g_array_index(list, Watched, i).name, name))
            return &g_array_index(list, Watched, i);
    return NULL;
}

static const Parameter *parameter_named(const LiveValues *values, const char *name)
{
    return name ? telemetry_parameter(judge_satellite(values->judge)->telemetry, name) : NULL;
}

void live_values_watch(LiveValues *values, const char *name)
{
    const Parameter *parameter = parameter_named(values, name);
    if (!parameter)
        return;
    GArray *list = g_hash_table_lookup(values->by_packet, parameter->packet);
    if (!list) {
        g_array_set_clear_func(list = g_array_new(FALSE, FALSE, sizeof(Watched)), watched_clear);
        g_hash_table_insert(values->by_packet, (Packet *)parameter->packet, list);
    }
    if (!find(list, name))
        g_array_append_vals(list, &(Watched){parameter, g_strdup(name), 0, -1, NAN, NAN}, 1);
    Watched *watched = find(list, name);
    watched->watchers++;

    Nanos newest = -NANOS_NEVER;
    for (int link = 0; link < (int)judge_satellite(values->judge)->link_count; link++) {
        const CachedPacket *cached = packet_cache_with(judge_cache(values->judge, link), parameter);
        if (cached && cached->at > newest) {
            newest = cached->at;
            watched->link = link;
            values->has_news = true;
        }
    }
}

void live_values_unwatch(LiveValues *values, const char *name)
{
    const Parameter *parameter = parameter_named(values, name);
    GArray *list = parameter ? g_hash_table_lookup(values->by_packet, parameter->packet) : NULL;
    Watched *watched = find(list, name);
    if (watched && --watched->watchers == 0)
        g_array_remove_index_fast(list, watched - (Watched *)list->data);
}

void live_values_packet(LiveValues *values, int link, const CachedPacket *cached)
{
    GArray *list = g_hash_table_lookup(values->by_packet, cached->packet);
    for (guint i = 0; list && i < list->len; i++) {
        Watched *watched = &g_array_index(list, Watched, i);
        for (size_t nth = parameter_count(watched->parameter, cached->data); nth-- > 0;) {
            double value = value_to_double(parameter_read(watched->parameter, cached->data, nth).value);
            watched->low = fmin(watched->low, value);
            watched->high = fmax(watched->high, value);
            watched->link = link;
            values->has_news = true;
        }
    }
}

static void show(const LiveValues *values, const Watched *watched)
{
    const Satellite *satellite = judge_satellite(values->judge);
    const CachedPacket *cached = packet_cache_with(judge_cache(values->judge, watched->link), watched->parameter);
    if (!cached)
        return;
    Value value = parameter_read_last(watched->parameter, cached->data).value;
    g_autofree char *observed = parameter_describe_value(watched->parameter, value);
    double number = value_to_double(value);
    LiveValue live = {satellite->links[watched->link].name,
                      watched->name,
                      observed,
                      watched->parameter->unit,
                      number,
                      fmin(watched->low, number),
                      .high = fmax(watched->high, number)};
    live.limited = limit_watch_level(values->limits[watched->link], watched->parameter, &live.level);
    sink_emit(values->sink, &(Event){EVENT_VALUE, (int)satellite->index, cached->at, .value = live});
}

void live_values_advance(LiveValues *values, Nanos now)
{
    if (now < live_values_deadline(values))
        return;
    values->shown = now;
    values->has_news = false;
    GHashTableIter lists;
    g_hash_table_iter_init(&lists, values->by_packet);
    for (GArray *list; g_hash_table_iter_next(&lists, NULL, (void **)&list);)
        for (guint i = 0; i < list->len; i++) {
            Watched *watched = &g_array_index(list, Watched, i);
            if (watched->link >= 0)
                show(values, watched);
            watched->link = -1;
            watched->low = watched->high = NAN;
        }
}

Nanos live_values_deadline(const LiveValues *values)
{
    return values->has_news ? values->shown + SHOW_EVERY : NANOS_NEVER;
}
