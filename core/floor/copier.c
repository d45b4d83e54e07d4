/* One thread looks at the folders, and tells the loop which runs are live. Others copy, so that neither a large run nor
 * a stalled database keeps a new run or its questions from showing. */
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
enum { SEARCH_SHARE = 50, NICENESS = 10, COPYING_THREADS = 2 };

typedef struct {
    char *copied; /* its stamp then */
    Nanos looked, noticed;
    char *id;
    json_t *about; /* while it is live */
    bool is_queued;
} Folder;

typedef struct {
    const char *path; /* a key of `folders` */
    char *stamp;
    bool is_stored;
    Nanos queued;
} Task;

struct Copier {
    Floor *floor;
    GAsyncQueue *noticed, *done; /* paths, and each Task */
    GThreadPool *pool;
    GHashTable *folders;
    GHashTable *watched; /* a set of its keys */
    Nanos next_search;

    GMutex lock;
    GHashTable *copying; /* a set of paths */
    GCond has_copied;
};

static void append_stamp(GString *stamp, intmax_t size, struct timespec changed)
{
    g_string_append_printf(stamp, "%jd %jd.%ld ", size, (intmax_t)changed.tv_sec, changed.tv_nsec);
}

/* Differs whenever a copy would, even if the record's time was put back. It is "" without a record. */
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
            append_stamp(stamp, file.st_size, i ? file.st_mtim : file.st_ctim);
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
    g_autofree char *stamp = stamp_of(path);
    folder->looked = floor_clock();
    bool live = g_str_equal(stamp, LIVE_STAMP);
    if (live && !folder->about)
        describe(folder, path);
    else if (!live)
        g_clear_pointer(&folder->about, json_decref);
    bool is_watched = live || (folder->noticed && floor_clock() < folder->noticed + WATCH_SPAN);
    bool is_urgent = is_watched || g_hash_table_contains(copier->watched, key);
    if (is_watched)
        g_hash_table_add(copier->watched, key);
    else
        g_hash_table_remove(copier->watched, key);
    /* A run that is only starting has no record to read yet. */
    if ((live && !folder->about) || folder->is_queued || g_str_equal(stamp, folder->copied ? folder->copied : "") ||
        g_atomic_int_get(&copier->floor->database_is_down))
        return;
    /* It is looked at again soon, as it may change while it waits. */
    if (is_urgent)
        g_hash_table_add(copier->watched, key);
    folder->is_queued = true;
    Task *task = g_memdup2(&(Task){key, .queued = floor_clock()}, sizeof(Task));
    g_thread_pool_push(copier->pool, task, NULL);
    if (is_urgent)
        g_thread_pool_move_to_front(copier->pool, task);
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

static CopyResult store(const Floor *floor, Sql *sql, const char *folder, const char *stamp, GError **error)
{
    if (!*stamp) {
        sql_begin(sql);
        run_forget_folder(sql, floor->station, folder);
        return sql_commit(sql, error) ? COPY_NOT_COUNTED : COPY_NOT_STORED;
    }
    RunCopy copy = {folder, floor->station, stamp, .counts_simulated = floor->options.demo, .has_log = true};
    CopyResult result = run_copy(sql, &copy, error);
    if (result != COPY_UNREADABLE || g_str_equal(stamp, LIVE_STAMP))
        return result;
    sql_begin(sql);
    run_distrust_folder(sql, floor->station, folder);
    return sql_commit(sql, NULL) ? result : COPY_NOT_STORED;
}

/* One at a time for a folder: otherwise an older reading of it could be committed after a newer one. */
static CopyResult copy(Copier *copier, Sql *sql, const char *folder, char **stamp, GError **error)
{
    g_mutex_lock(&copier->lock);
    while (g_hash_table_contains(copier->copying, folder))
        g_cond_wait(&copier->has_copied, &copier->lock);
    g_hash_table_add(copier->copying, (char *)folder);
    g_mutex_unlock(&copier->lock);
    *stamp = stamp_of(folder);
    CopyResult result = store(copier->floor, sql, folder, *stamp, error);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&copier->lock);
    g_hash_table_remove(copier->copying, folder);
    g_cond_broadcast(&copier->has_copied);
    return result;
}

bool copier_copy(Floor *floor, Sql *sql, const char *folder, GError **error)
{
    g_autofree char *stamp = NULL;
    copier_notice(floor->copier, folder);
    return copy(floor->copier, sql, folder, &stamp, error) <= COPY_CHANGED;
}

static void give_way(void)
{
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()) + NICENESS);
}

static void do_task(void *data, void *owner)
{
    Task *task = data;
    Copier *copier = owner;
    give_way();
    language_use(copier->floor->language);
    if (!g_atomic_int_get(&copier->floor->database_is_down)) {
        Sql *sql = floor_borrow(copier->floor);
        g_autoptr(GError) error = NULL;
        task->is_stored = copy(copier, sql, task->path, &task->stamp, &error) != COPY_NOT_STORED;
        floor_give_back(copier->floor, sql);
        if (error)
            print_error(EXIT_FAILED, "%s", error->message);
    }
    g_async_queue_push(copier->done, task);
}

/* If it was not stored, the next look at the folder queues it again. */
static void finish_task(Copier *copier, Task *task)
{
    Folder *folder = g_hash_table_lookup(copier->folders, task->path);
    folder->is_queued = false;
    if (task->is_stored) {
        g_free(folder->copied);
        folder->copied = g_strdup(folder->noticed > task->queued ? UNKNOWN_STAMP : task->stamp);
    }
    g_free(task->stamp);
    g_free(task);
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
    folder->noticed = floor_clock();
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
    give_way();
    recall_copies(copier);
    for (bool was_down = false;;) {
        bool is_down = g_atomic_int_get(&copier->floor->database_is_down);
        if (was_down && !is_down)
            copier->next_search = 0;
        was_down = is_down;
        for (Task *task; (task = g_async_queue_try_pop(copier->done));)
            finish_task(copier, task);
        look_around(copier);
        guint64 wait = PASS_PERIOD / 1000;
        for (char *path; (path = g_async_queue_timeout_pop(copier->noticed, wait)); g_free(path), wait = 0)
            watch(copier, path);
    }
    return NULL;
}

Copier *copier_start(Floor *floor)
{
    Copier *copier = g_new(Copier, 1);
    *copier = (Copier){floor,
                       g_async_queue_new(),
                       g_async_queue_new(),
                       g_thread_pool_new(do_task, copier, COPYING_THREADS, true, NULL),
                       .folders = g_hash_table_new(g_str_hash, g_str_equal),
                       .watched = g_hash_table_new(NULL, NULL),
                       .copying = g_hash_table_new(g_str_hash, g_str_equal)};
    g_thread_unref(g_thread_new("copier", work, copier));
    return copier;
}

void copier_notice(Copier *copier, const char *folder)
{
    g_async_queue_push(copier->noticed, g_strdup(folder));
}
