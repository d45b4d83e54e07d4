#include "floor/copier.h"

#include "floor/live_runs.h"
#include "history/run_copy.h"
#include "history/run_search.h"
#include "input/exit_status.h"
#include "report/review_file.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define PASS_PERIOD (200 * NANOS_PER_MILLI)
#define SEARCH_PERIOD (5 * NANOS_PER_SECOND)
#define WATCH_SPAN (10 * NANOS_PER_SECOND)
#define LIVE_STAMP "live"
#define UNKNOWN_STAMP "unknown"

/* A search of the whole folder takes at most one part in this many of the time. */
enum { SEARCH_SHARE = 50, NICENESS = 10 };

typedef struct {
    char *found, *copied; /* stamps */
    Nanos looked, watch_until;
    char *id;
    json_t *about; /* while it is live */
} Folder;

struct Copier {
    Floor *floor;
    GAsyncQueue *noticed;
    GHashTable *folders;
    GHashTable *watched, *due; /* sets of its keys */
    Nanos next_search;
};

/* Differs whenever a copy would. It is "" without a record. */
static char *stamp_of(const char *folder)
{
    static const char *const NAMES[] = {RECORD_FILE, RECORD_FILE "-wal", "run.journal", REVIEW_FILE};
    if (record_is_being_written(folder))
        return g_strdup(LIVE_STAMP);
    GString *stamp = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        g_autofree char *path = g_build_filename(folder, NAMES[i], NULL);
        struct stat file;
        if (lstat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size)
            g_string_append_printf(stamp, "%jd %jd.%ld ", (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec,
                                   file.st_mtim.tv_nsec);
        else if (i == 0)
            break;
    }
    return g_string_free(stamp, false);
}

static Folder *folder_of(Copier *copier, const char *path, char **key)
{
    void *folder;
    if (!g_hash_table_lookup_extended(copier->folders, path, (void **)key, &folder))
        g_hash_table_insert(copier->folders, *key = g_strdup(path), folder = g_new0(Folder, 1));
    return folder;
}

static void describe(Folder *folder, const char *path)
{
    g_autoptr(Record) record = record_open(path, NULL);
    if (!record)
        return;
    const RunFacts *facts = record_facts(record);
    json_t *serials = json_object();
    for (size_t i = 0; i < facts->satellite_count; i++)
        json_object_set_new(serials, facts->satellites[i].id, message_new_text(facts->satellites[i].serial));
    g_autofree char *procedure = run_procedure_name(record);
    g_free(folder->id);
    folder->id = g_strdup(facts->id);
    folder->about = json_pack("{s:o, s:o, s:o, s:b, s:o}", "folder", message_new_text(path), "procedure",
                              message_new_text(procedure), "phase", message_new_text(facts->phase), "simulated",
                              facts->simulated, "serials", serials);
}

static void look_at(void *data, const char *path)
{
    Copier *copier = data;
    char *key;
    Folder *folder = folder_of(copier, path, &key);
    g_free(folder->found);
    folder->found = stamp_of(path);
    folder->looked = floor_clock();
    bool live = g_str_equal(folder->found, LIVE_STAMP);
    if (live && !folder->about)
        describe(folder, path);
    else if (!live)
        g_clear_pointer(&folder->about, json_decref);
    if (live || floor_clock() < folder->watch_until)
        g_hash_table_add(copier->watched, key);
    else
        g_hash_table_remove(copier->watched, key);
    /* A run that is only starting has no record to read yet. */
    if ((!live || folder->about) && !g_str_equal(folder->found, folder->copied ? folder->copied : ""))
        g_hash_table_add(copier->due, key);
}

static void look_for_removed(Copier *copier, Nanos search_start)
{
    GHashTableIter each;
    const Folder *folder;
    g_hash_table_iter_init(&each, copier->folders);
    for (void *path; g_hash_table_iter_next(&each, &path, (void **)&folder);)
        if (folder->looked < search_start && folder->copied && *folder->copied)
            look_at(copier, path);
}

static void look_around(Copier *copier)
{
    Nanos start = floor_clock();
    if (start >= copier->next_search) {
        run_search(".", look_at, NULL, copier);
        look_for_removed(copier, start);
        copier->next_search = start + MAX(SEARCH_PERIOD, SEARCH_SHARE * (floor_clock() - start));
    }
    json_t *live = json_object();
    g_autofree void **paths = g_hash_table_get_keys_as_array(copier->watched, NULL);
    for (void **path = paths; *path; path++) {
        look_at(copier, *path);
        const Folder *folder = g_hash_table_lookup(copier->folders, *path);
        if (folder->about)
            json_object_set_new(live, folder->id, json_deep_copy(folder->about));
    }
    floor_post(copier->floor, live_runs_set, live);
}

static CopyResult copy(Floor *floor, Sql *sql, const char *folder, const char *stamp, GError **error)
{
    /* Otherwise an older reading of a folder could be committed after a newer one. */
    static GMutex lock;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    if (!*stamp) {
        sql_begin(sql);
        run_forget_folder(sql, floor->station, folder);
        return sql_commit(sql, error) ? COPY_NOT_COUNTED : COPY_NOT_STORED;
    }
    return run_copy(sql, &(RunCopy){folder, floor->station, stamp, .counts_simulated = floor->options.demo}, error);
}

bool copier_copy(Floor *floor, Sql *sql, const char *folder, GError **error)
{
    g_autofree char *stamp = stamp_of(folder);
    copier_notice(floor->copier, folder);
    return copy(floor, sql, folder, stamp, error) <= COPY_CHANGED;
}

static void copy_due(Copier *copier, Sql *sql)
{
    GHashTableIter due;
    void *path;
    g_hash_table_iter_init(&due, copier->due);
    for (Nanos end = floor_clock() + PASS_PERIOD; floor_clock() < end && g_hash_table_iter_next(&due, &path, NULL);) {
        Folder *folder = g_hash_table_lookup(copier->folders, path);
        g_autoptr(GError) error = NULL;
        CopyResult result = copy(copier->floor, sql, path, folder->found, &error);
        if (error)
            print_error(EXIT_FAILED, "%s", error->message);
        /* The next look at the folder makes it due again. */
        g_hash_table_iter_remove(&due);
        if (result == COPY_NOT_STORED)
            return;
        g_free(folder->copied);
        folder->copied = g_strdup(folder->found);
    }
}

static void recall_copies(Copier *copier)
{
    Sql *sql = floor_borrow(copier->floor);
    g_autoptr(Rows) rows =
        sql_query(sql, "SELECT folder, stamp FROM runs WHERE station = $1 AND folder <> ''", copier->floor->station);
    floor_give_back(copier->floor, sql);
    for (size_t i = 0; i < rows->count; i++) {
        Folder *folder = folder_of(copier, rows_at(rows, i)[0], &(char *){NULL});
        g_free(folder->copied);
        folder->copied = g_strdup(rows_at(rows, i)[1]);
    }
}

/* Its run may be another than at the last look, even if both were live. */
static void watch(Copier *copier, const char *path)
{
    char *key;
    Folder *folder = folder_of(copier, path, &key);
    folder->watch_until = floor_clock() + WATCH_SPAN;
    g_clear_pointer(&folder->about, json_decref);
    if (g_strcmp0(folder->copied, LIVE_STAMP) == 0) {
        g_free(folder->copied);
        folder->copied = g_strdup(UNKNOWN_STAMP);
    }
    g_hash_table_add(copier->watched, key);
}

static void *work(void *data)
{
    Copier *copier = data;
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, 0) + NICENESS);
    recall_copies(copier);
    for (;;) {
        look_around(copier);
        bool copies = g_hash_table_size(copier->due) && !g_atomic_int_get(&copier->floor->database_is_down);
        if (copies) {
            Sql *sql = floor_borrow(copier->floor);
            copy_due(copier, sql);
            floor_give_back(copier->floor, sql);
        }
        guint64 wait = copies && g_hash_table_size(copier->due) ? 0 : PASS_PERIOD / 1000;
        for (char *path; (path = g_async_queue_timeout_pop(copier->noticed, wait)); g_free(path), wait = 0)
            watch(copier, path);
    }
    return NULL;
}

Copier *copier_start(Floor *floor)
{
    Copier *copier = g_new(Copier, 1);
    *copier = (Copier){floor, g_async_queue_new(), g_hash_table_new(g_str_hash, g_str_equal),
                       .watched = g_hash_table_new(NULL, NULL), .due = g_hash_table_new(NULL, NULL)};
    g_thread_unref(g_thread_new("copier", work, copier));
    return copier;
}

void copier_notice(Copier *copier, const char *folder)
{
    g_async_queue_push(copier->noticed, g_strdup(folder));
}
