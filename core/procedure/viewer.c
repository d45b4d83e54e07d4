#include "procedure/viewer.h"

#include <math.h>

#define SHOW_EVERY (NANOS_PER_SECOND / 10)

typedef struct {
    const Parameter *parameter;
    char *name;
    int watchers;
    int link;         /* that brought a value not yet shown, or -1 */
    double low, high; /* since the last was shown */
} Watched;

struct Viewer {
    const Judge *judge;
    LimitWatch *const *limits;
    EventSink sink;
    GHashTable *by_packet; /* to a GArray of Watched */
    Nanos shown;
    bool has_news;
};

Viewer *viewer_new(const Judge *judge, LimitWatch *const *limits, EventSink sink)
{
    Viewer *viewer = g_new(Viewer, 1);
    *viewer =
        (Viewer){judge,        limits, sink, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                 -NANOS_NEVER, false};
    return viewer;
}

void viewer_free(Viewer *viewer)
{
    g_hash_table_unref(viewer->by_packet);
    g_free(viewer);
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

static const Parameter *parameter_named(const Viewer *viewer, const char *name)
{
    return name ? telemetry_parameter(judge_satellite(viewer->judge)->telemetry, name) : NULL;
}

void viewer_watch(Viewer *viewer, const char *name)
{
    const Parameter *parameter = parameter_named(viewer, name);
    if (!parameter)
        return;
    GArray *list = g_hash_table_lookup(viewer->by_packet, parameter->packet);
    if (!list) {
        g_array_set_clear_func(list = g_array_new(FALSE, FALSE, sizeof(Watched)), watched_clear);
        g_hash_table_insert(viewer->by_packet, (Packet *)parameter->packet, list);
    }
    if (!find(list, name))
        g_array_append_vals(list, &(Watched){parameter, g_strdup(name), 0, -1, NAN, NAN}, 1);
    Watched *watched = find(list, name);
    watched->watchers++;

    Nanos newest = -NANOS_NEVER;
    for (int link = 0; link < (int)judge_satellite(viewer->judge)->link_count; link++) {
        const Snapshot *snapshot = latest_with(judge_latest(viewer->judge, link), parameter);
        if (snapshot && snapshot->at > newest) {
            newest = snapshot->at;
            watched->link = link;
            viewer->has_news = true;
        }
    }
}

void viewer_unwatch(Viewer *viewer, const char *name)
{
    const Parameter *parameter = parameter_named(viewer, name);
    GArray *list = parameter ? g_hash_table_lookup(viewer->by_packet, parameter->packet) : NULL;
    Watched *watched = find(list, name);
    if (watched && --watched->watchers == 0)
        g_array_remove_index_fast(list, watched - (Watched *)list->data);
}

void viewer_packet(Viewer *viewer, int link, const Snapshot *snapshot)
{
    GArray *list = g_hash_table_lookup(viewer->by_packet, snapshot->packet);
    for (guint i = 0; list && i < list->len; i++) {
        Watched *watched = &g_array_index(list, Watched, i);
        for (size_t nth = parameter_count(watched->parameter, snapshot->data); nth-- > 0;) {
            double value = value_to_double(parameter_read(watched->parameter, snapshot->data, nth).value);
            watched->low = fmin(watched->low, value);
            watched->high = fmax(watched->high, value);
            watched->link = link;
            viewer->has_news = true;
        }
    }
}

static void show(const Viewer *viewer, const Watched *watched)
{
    const Satellite *satellite = judge_satellite(viewer->judge);
    const Snapshot *snapshot = latest_with(judge_latest(viewer->judge, watched->link), watched->parameter);
    if (!snapshot)
        return;
    Value value = parameter_read_last(watched->parameter, snapshot->data).value;
    g_autofree char *observed = parameter_describe_value(watched->parameter, value);
    double number = value_to_double(value);
    LimitState state;
    bool limited = limit_watch_state(viewer->limits[watched->link], watched->parameter, &state);
    Event event = {EVENT_VALUE,
                   (int)satellite->index,
                   snapshot->at,
                   .link = satellite->links[watched->link].name,
                   .name = watched->name,
                   .status = limited ? LIMIT_STATE_NAMES[state] : NULL,
                   .observed = observed,
                   .unit = watched->parameter->unit,
                   .value = number,
                   .low = fmin(watched->low, number),
                   .high = fmax(watched->high, number)};
    viewer->sink.emit(viewer->sink.context, &event);
}

void viewer_advance(Viewer *viewer, Nanos now)
{
    if (now < viewer_deadline(viewer))
        return;
    viewer->shown = now;
    viewer->has_news = false;
    GHashTableIter lists;
    g_hash_table_iter_init(&lists, viewer->by_packet);
    for (GArray *list; g_hash_table_iter_next(&lists, NULL, (void **)&list);)
        for (guint i = 0; i < list->len; i++) {
            Watched *watched = &g_array_index(list, Watched, i);
            if (watched->link >= 0)
                show(viewer, watched);
            watched->link = -1;
            watched->low = watched->high = NAN;
        }
}

Nanos viewer_deadline(const Viewer *viewer)
{
    return viewer->has_news ? viewer->shown + SHOW_EVERY : NANOS_NEVER;
}
