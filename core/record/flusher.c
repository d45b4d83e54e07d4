/* The log is synced often and moved into the database seldom: SQLite starts a log afresh after each whole checkpoint,
 * which makes the next commit wait for the disk. */
#include "record/flusher.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    SYNC_MICROSECONDS = 500000,
    LOG_PAGES = 8192,             /* a log of this length is moved */
    MOST_BACKLOG = 3 * LOG_PAGES, /* with this much more, the writer waits for the disk */
};

typedef enum { MOVE_NONE, MOVE_WANTED, MOVE_DONE } Move;

struct Flusher {
    sqlite3 *writer, *own;
    int log;
    int pages, move_at; /* the writer's alone */
    atomic_bool unsynced, failed;
    GError *failure; /* the thread's, complete before `failed` is set */

    GThread *thread;
    GMutex mutex;
    GCond changed;
    Move move;
    bool started, stopping;
};

/* Held while a thread is inside a library, whose locks a forked child would otherwise inherit for ever. */
static pthread_mutex_t busy = PTHREAD_MUTEX_INITIALIZER;

static void enter_busy(void)
{
    pthread_mutex_lock(&busy);
}

static void leave_busy(void)
{
    pthread_mutex_unlock(&busy);
}

static void guard_forks(void)
{
    pthread_atfork(enter_busy, leave_busy, leave_busy);
}

static bool fail_sync(const Flusher *flusher, int cause, GError **error)
{
    return fail(error, "%s: %s", sqlite3_db_filename(flusher->own, "main"), g_strerror(cause));
}

/* `left` is the length of the log unless all of it was moved. A reader that holds some of it back is no failure. */
static bool checkpoint(sqlite3 *database, int *left, GError **error)
{
    int pages = 0, moved = 0;
    int status = sqlite3_wal_checkpoint_v2(database, NULL, SQLITE_CHECKPOINT_PASSIVE, &pages, &moved);
    *left = status == SQLITE_OK && moved == pages ? 0 : MAX(pages, LOG_PAGES);
    return status == SQLITE_OK || status == SQLITE_BUSY || database_fail(database, error);
}

static void flush(Flusher *flusher, bool move)
{
    int cause = atomic_exchange(&flusher->unsynced, false) && fdatasync(flusher->log) != 0 ? errno : 0;
    int left;
    enter_busy();
    if (cause)
        fail_sync(flusher, cause, &flusher->failure);
    /* The second round takes what was committed during the first, which leaves the writer little. */
    for (int round = 0; move && round < 2 && !flusher->failure; round++)
        checkpoint(flusher->own, &left, &flusher->failure);
    leave_busy();
    flusher->failed = flusher->failure != NULL;
}

static void *work(void *context)
{
    Flusher *flusher = context;
    g_mutex_lock(&flusher->mutex);
    flusher->started = true;
    g_cond_broadcast(&flusher->changed);
    while (!flusher->stopping) {
        if (flusher->move != MOVE_WANTED)
            g_cond_wait_until(&flusher->changed, &flusher->mutex, g_get_monotonic_time() + SYNC_MICROSECONDS);
        bool move = flusher->move == MOVE_WANTED;
        g_mutex_unlock(&flusher->mutex);
        if (!flusher->failed)
            flush(flusher, move);
        g_mutex_lock(&flusher->mutex);
        if (move) {
            flusher->move = MOVE_DONE;
            g_cond_broadcast(&flusher->changed);
        }
    }
    g_mutex_unlock(&flusher->mutex);
    return NULL;
}

static int note_log_length(void *context, G_GNUC_UNUSED sqlite3 *database, G_GNUC_UNUSED const char *name, int pages)
{
    ((Flusher *)context)->pages = pages;
    return SQLITE_OK;
}

static bool start_thread(Flusher *flusher, GError **error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
    /* Signals are the event loop's. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    flusher->thread = g_thread_try_new("record", work, flusher, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    /* A thread's start takes locks of the libraries too, and `busy` does not cover it. */
    g_mutex_lock(&flusher->mutex);
    while (flusher->thread && !flusher->started)
        g_cond_wait(&flusher->changed, &flusher->mutex);
    g_mutex_unlock(&flusher->mutex);
    return flusher->thread != NULL;
}

static bool open_files(Flusher *flusher, GError **error)
{
    const char *path = sqlite3_db_filename(flusher->writer, "main");
    flusher->own = database_open(path, SQLITE_OPEN_READWRITE, "", error);
    if (!flusher->own || !database_check_format(flusher->own, &(int64_t){0}, error))
        return false;
    /* Closing a file drops the process's locks on it, but SQLite takes none on the log. */
    flusher->log = open(sqlite3_filename_wal(path), O_WRONLY | O_CLOEXEC);
    return (flusher->log >= 0 && fdatasync(flusher->log) == 0) || fail_sync(flusher, errno, error);
}

Flusher *flusher_start(sqlite3 *database, GError **error)
{
    Flusher *flusher = g_new(Flusher, 1);
    *flusher = (Flusher){.writer = database, .log = -1, .move_at = LOG_PAGES};
    g_mutex_init(&flusher->mutex);
    g_cond_init(&flusher->changed);
    /* This also turns SQLite's own checkpoints off. */
    sqlite3_wal_hook(database, note_log_length, flusher);
    if (open_files(flusher, error) && start_thread(flusher, error))
        return flusher;
    flusher_stop(flusher);
    return NULL;
}

void flusher_stop(Flusher *flusher)
{
    if (flusher->thread) {
        g_mutex_lock(&flusher->mutex);
        flusher->stopping = true;
        g_cond_broadcast(&flusher->changed);
        g_mutex_unlock(&flusher->mutex);
        g_thread_join(flusher->thread);
    }
    sqlite3_wal_hook(flusher->writer, NULL, NULL);
    sqlite3_close(flusher->own);
    if (flusher->log >= 0)
        close(flusher->log);
    g_clear_error(&flusher->failure);
    g_cond_clear(&flusher->changed);
    g_mutex_clear(&flusher->mutex);
    g_free(flusher);
}

/* Under constant writes the thread never reaches the log's end, so the writer moves the last pages itself. */
static bool keep_log_short(Flusher *flusher, GError **error)
{
    bool is_long = flusher->pages >= flusher->move_at;
    g_mutex_lock(&flusher->mutex);
    if (is_long && flusher->move == MOVE_NONE) {
        flusher->move = MOVE_WANTED;
        g_cond_broadcast(&flusher->changed);
    }
    while (flusher->move == MOVE_WANTED && flusher->pages >= flusher->move_at + MOST_BACKLOG)
        g_cond_wait(&flusher->changed, &flusher->mutex);
    bool moved = flusher->move == MOVE_DONE;
    if (moved)
        flusher->move = MOVE_NONE;
    g_mutex_unlock(&flusher->mutex);

    int left = 0;
    if (moved && is_long && !checkpoint(flusher->writer, &left, error))
        return false;
    if (moved || flusher->pages < LOG_PAGES)
        flusher->move_at = left + LOG_PAGES;
    return true;
}

bool flusher_committed(Flusher *flusher, bool durable, GError **error)
{
    flusher->unsynced = true;
    if (flusher->failed)
        return fail(error, "%s", flusher->failure->message);
    if (durable && fdatasync(flusher->log) != 0)
        return fail_sync(flusher, errno, error);
    return keep_log_short(flusher, error);
}
