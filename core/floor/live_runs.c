#include "floor/live_runs.h"

#include "control/control_source.h"

#define MOST_SILENCE (3 * NANOS_PER_SECOND)

enum { MOST_ALARMS = 50 };

typedef struct {
    json_t *about, *state; /* the snapshot, with the updates applied */
    Nanos heard;
    ControlSource source;
    void *opened;
    bool connected;
} LiveRun;

struct LiveRuns {
    GHashTable *by_id;
};

static void live_run_free(void *data)
{
    LiveRun *run = data;
    g_clear_pointer(&run->opened, run->source.close);
    json_decref(run->about);
    json_decref(run->state);
    g_free(run);
}

LiveRuns *live_runs_new(void)
{
    return g_memdup2(&(LiveRuns){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, live_run_free)},
                     sizeof(LiveRuns));
}

static void on_message(void *data, const char *text)
{
    LiveRun *run = data;
    g_autoptr(json_t) message = text ? json_loads(text, 0, NULL) : NULL;
    run->connected = text;
    if (!message)
        return;
    run->heard = floor_clock();
    if (g_str_equal(message_text(message, "type"), "update")) {
        const json_t *changed = json_object_get(message, "satellites");
        for (size_t i = 0; i < json_array_size(changed); i++) {
            json_t *satellite = json_array_get(changed, i);
            json_array_set(json_object_get(run->state, "satellites"),
                           json_integer_value(json_object_get(satellite, "index")), satellite);
        }
        json_object_del(message, "satellites");
    }
    json_object_update(run->state, message);
}

static gboolean is_gone(void *id, G_GNUC_UNUSED void *run, void *runs)
{
    return !json_object_get(runs, id);
}

void live_runs_set(Floor *floor, void *data)
{
    g_autoptr(json_t) runs = data;
    g_hash_table_foreach_remove(floor->live->by_id, is_gone, runs);
    for (void *at = json_object_iter(runs); at; at = json_object_iter_next(runs, at)) {
        LiveRun *run = g_hash_table_lookup(floor->live->by_id, json_object_iter_key(at));
        if (!run) {
            run = g_new(LiveRun, 1);
            *run = (LiveRun){json_incref(json_object_iter_value(at)), json_object(), .heard = floor_clock()};
            g_hash_table_insert(floor->live->by_id, g_strdup(json_object_iter_key(at)), run);
        }
        if (run->connected)
            continue;
        RunAddress address = {floor->base, message_text(run->about, "folder")};
        g_clear_pointer(&run->opened, run->source.close);
        run->source = control_source_of_folder(&address);
        run->connected = true;
        run->opened = run->source.open(run->source.context,
                                       &(ControlCall){.follow = true, .receive = on_message, .receiver = run});
    }
}

const char *live_runs_folder(const LiveRuns *live, const char *id)
{
    const LiveRun *run = g_hash_table_lookup(live->by_id, id);
    return run ? message_text(run->about, "folder") : NULL;
}

/* Without what changes each second, so that a quiet run costs the other stations nothing. */
static json_t *satellites_of(const LiveRun *run)
{
    json_t *list = json_array();
    const json_t *all = json_object_get(run->state, "satellites");
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *one = json_array_get(all, i);
        const char *id = message_text(one, "id");
        json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:s, s:i, s:o?}", "id", id, "serial",
                                              message_text(json_object_get(run->about, "serials"), id), "state",
                                              message_text(one, "state"), "step", message_text(one, "step"), "percent",
                                              (int)(100 * json_number_value(json_object_get(one, "progress"))),
                                              "counts", json_deep_copy(json_object_get(one, "counts"))));
    }
    return list;
}

static json_t *open_alarms(const LiveRun *run)
{
    json_t *list = json_array();
    const json_t *all = json_object_get(json_object_get(run->state, "alarms"), "list");
    for (size_t i = 0; i < json_array_size(all) && json_array_size(list) < MOST_ALARMS; i++) {
        json_t *alarm = json_array_get(all, i);
        if (message_flag(alarm, "active") || !message_flag(alarm, "acknowledged"))
            json_array_append(list, alarm);
    }
    return list;
}

json_t *live_runs_summary(const LiveRuns *live)
{
    json_t *list = json_array();
    g_autoptr(GList) ids = g_list_sort(g_hash_table_get_keys(live->by_id), (GCompareFunc)strcmp);
    for (const GList *id = ids; id; id = id->next) {
        const LiveRun *run = g_hash_table_lookup(live->by_id, id->data);
        json_array_append_new(
            list, json_pack("{s:s, s:s, s:s, s:b, s:b, s:o, s:O*, s:o}", "id", id->data, "procedure",
                            message_text(run->about, "procedure"), "phase", message_text(run->about, "phase"),
                            "simulated", message_flag(run->about, "simulated"), "silent",
                            floor_clock() - run->heard > MOST_SILENCE, "satellites", satellites_of(run), "questions",
                            json_object_get(run->state, "questions"), "alarms", open_alarms(run)));
    }
    return list;
}
