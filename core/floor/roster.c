#include "floor/roster.h"

#include "control/message.h"
#include "floor/children.h"
#include "history/run_search.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEARCH_PERIOD (5 * NANOS_PER_SECOND)
/* The files that a campaign names can change without it. */
#define READING_LASTS (600 * NANOS_PER_SECOND)

/* A search of the whole folder takes at most one part in this many of the time. */
enum { SEARCH_SHARE = 100, NICENESS = 10 };

bool roster_is_campaign(const char *path)
{
    return g_str_has_suffix(path, ".yaml") || g_str_has_suffix(path, ".yml");
}

static void note_file(void *campaigns, const char *path)
{
    struct stat file;
    if (roster_is_campaign(path) && stat(path, &file) == 0)
        json_object_set_new(campaigns, path,
                            json_integer(file.st_mtim.tv_sec * NANOS_PER_SECOND + file.st_mtim.tv_nsec));
}

/* A campaign with faults has none. */
static json_t *satellites_in(const Floor *floor, const char *path)
{
    g_autoptr(GPtrArray) arguments = child_arguments("check");
    child_add(arguments, "%s", path);
    child_add(arguments, "--json");
    g_auto(ChildResult) result = child_call(floor, arguments);
    g_autoptr(json_t) outline = json_loads(result.output, 0, NULL);
    return json_incref(json_object_get(outline, "satellites"));
}

static bool store(Floor *floor, json_t *campaigns)
{
    g_autoptr(json_t) lists = json_object();
    for (void *at = json_object_iter(campaigns); at; at = json_object_iter_next(campaigns, at))
        json_object_set_new(lists, json_object_iter_key(at), satellites_in(floor, json_object_iter_key(at)));
    Sql *sql = floor_borrow(floor);
    sql_begin(sql);
    sql_run(sql, "DELETE FROM roster WHERE station = $1", floor->station);
    for (void *at = json_object_iter(lists); at; at = json_object_iter_next(lists, at))
        for (size_t i = 0; i < json_array_size(json_object_iter_value(at)); i++) {
            const json_t *one = json_array_get(json_object_iter_value(at), i);
            const char *id = message_text(one, "name"), *serial = message_text(one, "serial");
            sql_run(sql, "INSERT INTO roster VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", floor->station,
                    *serial ? serial : id, id, json_object_iter_key(at) + strlen("./"));
        }
    bool stored = sql_commit(sql, NULL);
    floor_give_back(floor, sql);
    return stored;
}

static void *work(void *data)
{
    Floor *floor = data;
    /* The checks inherit this, and so do not slow a run. */
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, 0) + NICENESS);
    json_t *stored = NULL;
    for (Nanos expires = 0;;) {
        Nanos start = floor_clock();
        g_autoptr(json_t) campaigns = json_object();
        run_search(".", NULL, note_file, campaigns);
        Nanos pause = MAX(SEARCH_PERIOD, SEARCH_SHARE * (floor_clock() - start));
        if ((start > expires || !json_equal(campaigns, stored)) && !g_atomic_int_get(&floor->database_is_down) &&
            store(floor, campaigns)) {
            json_decref(stored);
            stored = g_steal_pointer(&campaigns);
            expires = start + READING_LASTS;
        }
        g_usleep(pause / 1000);
    }
    return NULL;
}

void roster_start(Floor *floor)
{
    g_thread_unref(g_thread_new("roster", work, floor));
}
