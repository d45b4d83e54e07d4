#include "record/writer.h"

#include "record/event_insert.h"
#include "record/facts_store.h"
#include "record/format_1.h"
#include "record/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <unistd.h>

enum { MOST_TRIES = 40, TRY_EVERY_MICROSECONDS = 25000 };

struct RecordWriter {
    int folder; /* locked while the record is written */
    char *path; /* of the folder */
    char *run_id;
    sqlite3 *database;
    sqlite3_stmt *begin, *commit;
    EventInserter *inserter; /* NULL if the sitting could not be started */
    int64_t found_sequence;
    bool in_group;
    _Atomic bool owes_mark;
    GError *failure;
};

static void writer_free(RecordWriter *writer)
{
    sqlite3_finalize(writer->begin);
    g_clear_pointer(&writer->inserter, event_inserter_free);
    sqlite3_finalize(writer->commit);
    sqlite3_close(writer->database);
    if (writer->folder >= 0) {
        /* Closing alone would leave the lock with any forked child. */
        flock(writer->folder, LOCK_UN);
        close(writer->folder);
    }
    g_clear_error(&writer->failure);
    g_free(writer->run_id);
    g_free(writer->path);
    g_free(writer);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordWriter, writer_free)

/* Waits a little, for a reader that is only looking and for the workers of a run that was just killed. */
static RecordWriter *claim_folder(const char *folder, GError **error)
{
    signal(SIGXFSZ, SIG_IGN);
    g_autoptr(RecordWriter) writer = g_new0(RecordWriter, 1);
    writer->path = g_canonicalize_filename(folder, NULL);
    writer->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (writer->folder < 0) {
        fail(error, "%s: %s", folder, translate_errno(errno));
        return NULL;
    }
    for (int round = 0; round < MOST_TRIES; round++) {
        if (flock(writer->folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return g_steal_pointer(&writer);
        g_usleep(TRY_EVERY_MICROSECONDS);
    }
    fail(error, "the run in %s is still going on", folder);
    return NULL;
}

/* Only this connection may move the log into the database, which SQLite does within a commit. Up to SQLite 3.51.2, a
 * checkpoint on another connection can race with a commit, and lose later ones (the "WAL-reset bug"). */
static bool begin_sitting(RecordWriter *writer, GError **error)
{
    /* Appending needs few pages at hand. */
    return database_run(writer->database,
                        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -256; BEGIN", error);
}

static bool prepare_statements(RecordWriter *writer, GError **error)
{
    writer->inserter = event_inserter_new(writer->database, error);
    writer->begin = writer->inserter ? database_prepare(writer->database, "BEGIN", error) : NULL;
    writer->commit = writer->begin ? database_prepare(writer->database, "COMMIT", error) : NULL;
    return writer->commit != NULL;
}

static bool read_run_id(RecordWriter *writer, GError **error)
{
    g_autoptr(sqlite3_stmt) query = database_prepare(writer->database, "SELECT id FROM run", error);
    if (query && sqlite3_step(query) == SQLITE_ROW)
        writer->run_id = g_strdup((const char *)sqlite3_column_text(query, 0));
    return query && (writer->run_id || database_fail_damaged(writer->database, "the run has no id", error));
}

static bool start_sitting(RecordWriter *writer, const Sitting *sitting, bool seal_held, GError **error)
{
    if (!seal_open(writer->database, seal_held, error) || !event_tables_complete(writer->database, error) ||
        !facts_store_sitting(writer->database, sitting, error) || !database_run(writer->database, "COMMIT", error) ||
        !prepare_statements(writer, error))
        return false;
    /* Some file systems cannot sync a folder, and need not. */
    fsync(writer->folder);
    return true;
}

RecordWriter *record_create(const char *folder, const RunFacts *facts, const Sitting *sitting, GError **error)
{
    g_autofree char *path = g_build_filename(folder, RECORD_FILE, NULL);
    g_autoptr(RecordWriter) writer = claim_folder(folder, error);
    if (!writer)
        return NULL;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) {
        fail(error, "%s: %s", path, translate_errno(errno));
        return NULL;
    }
    close(file);

    RunFacts named = *facts;
    named.id = writer->run_id = g_uuid_string_random();
    writer->database = database_open(path, SQLITE_OPEN_READWRITE, "", error);
    if (writer->database && begin_sitting(writer, error) && database_create_tables(writer->database, error) &&
        facts_store_run(writer->database, &named, error) && start_sitting(writer, sitting, true, error))
        return g_steal_pointer(&writer);
    g_clear_pointer(&writer, writer_free);
    unlink(path);
    return NULL;
}

static bool keep_format_1(sqlite3 *database, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, RECORD_FORMAT_1_FILE, NULL);
    unlink(path); /* from a resume that was killed before its migration was committed */
    g_autoptr(sqlite3_stmt) copy = database_prepare(database, "VACUUM INTO ?", error);
    return copy && sqlite3_bind_text(copy, 1, path, -1, SQLITE_STATIC) == SQLITE_OK && database_execute(copy, error);
}

/* Readers count EVENT_RUN_RESUMED to find an event's sitting, and a resume that was refused or killed early has none.
 * A re-judged run gets all its sittings before its first event. */
static bool drop_sittings_never_begun(sqlite3 *database, GError **error)
{
    static const char *const TABLES[] = {"sittings", "options", "inputs", "plugins"};
    g_autoptr(GString) sql = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(TABLES); i++)
        g_string_append_printf(sql,
                               "DELETE FROM %s WHERE sitting > 1 + (SELECT count(*) FROM event_run_resumed)"
                               " AND (SELECT rejudged_from FROM run) IS NULL;",
                               TABLES[i]);
    return database_run(database, sql->str, error);
}

static bool add_sitting(RecordWriter *writer, int64_t format, const Sitting *sitting, GError **error)
{
    bool held = seal_check(writer->database, writer->path, &(Digest){0}, NULL, NULL);
    return (format > 1 || keep_format_1(writer->database, writer->path, error)) && begin_sitting(writer, error) &&
           (format > 1 || format_1_migrate(writer->database, error)) &&
           drop_sittings_never_begun(writer->database, error) && start_sitting(writer, sitting, held, error);
}

RecordWriter *record_continue(const char *folder, const Sitting *sitting, GError **error)
{
    g_autofree char *path = g_build_filename(folder, RECORD_FILE, NULL);
    g_autoptr(RecordWriter) writer = claim_folder(folder, error);
    if (!writer)
        return NULL;

    writer->database = database_open(path, SQLITE_OPEN_READWRITE, "", error);
    int64_t format = 0;
    if (!writer->database || !database_check_format(writer->database, &format, error) || !read_run_id(writer, error) ||
        !database_number(writer->database, "SELECT max(sequence) FROM events", &writer->found_sequence, error))
        return NULL;
    if (!add_sitting(writer, format, sitting, &writer->failure))
        database_run(writer->database, "ROLLBACK", NULL);
    return g_steal_pointer(&writer);
}

const char *record_run_id(const RecordWriter *writer)
{
    return writer->run_id;
}

int64_t record_sequence(const RecordWriter *writer)
{
    return writer->inserter ? event_inserter_sequence(writer->inserter) : writer->found_sequence;
}

static void execute(RecordWriter *writer, sqlite3_stmt *statement)
{
    if (!writer->failure)
        database_execute(statement, &writer->failure);
}

int64_t record_append(RecordWriter *writer, const Event *event)
{
    if (!event_is_recorded(event->kind))
        return 0;
    if (!writer->in_group)
        execute(writer, writer->begin);
    writer->in_group = true;
    if (!writer->failure)
        event_insert(writer->inserter, event, &writer->failure);
    return record_sequence(writer);
}

void record_mark_simulated(RecordWriter *writer)
{
    writer->owes_mark = true;
}

bool record_is_committed(const RecordWriter *writer)
{
    return !writer->in_group && !writer->owes_mark && !writer->failure;
}

bool record_commit(RecordWriter *writer, GError **error)
{
    if (atomic_exchange(&writer->owes_mark, false) && !writer->failure)
        database_run(writer->database, "UPDATE run SET simulated = 1", &writer->failure);
    if (writer->in_group) {
        execute(writer, writer->commit);
        writer->in_group = false;
    }
    return !writer->failure || fail(error, "cannot write the record %s", writer->failure->message);
}

/* A file in WAL mode needs two more beside it, even to be read. Only the last connection can leave that mode. */
static bool make_self_contained(sqlite3 *database, GError **error)
{
    if (!database_run(database, "PRAGMA wal_checkpoint(FULL)", error))
        return false;
    for (int round = 0; round < MOST_TRIES; round++) {
        int status = sqlite3_exec(database, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
        if (status != SQLITE_BUSY)
            return status == SQLITE_OK || database_fail(database, error);
        g_usleep(TRY_EVERY_MICROSECONDS);
    }
    return true;
}

bool record_close(RecordWriter *writer, GError **error)
{
    bool written = record_commit(writer, error);
    written =
        written && seal_close(writer->database, writer->path, error) && make_self_contained(writer->database, error);
    writer_free(writer);
    return written;
}
