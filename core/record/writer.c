#include "record/writer.h"

#include "event/fields.h"
#include "record/facts_store.h"
#include "record/flusher.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

enum { PATIENCE_ROUNDS = 40, PATIENCE_MICROSECONDS = 25000 };

struct RecordWriter {
    int folder; /* locked while the record is written */
    sqlite3 *database;
    sqlite3_stmt *begin, *insert, *commit;
    Flusher *flusher;
    int64_t sequence;
    uint32_t blank; /* a bit for each of EVENT_FIELDS that `insert` holds as unused */
    bool in_group, hazardous;
    GError *failure;
};

static void writer_free(RecordWriter *writer)
{
    g_clear_pointer(&writer->flusher, flusher_stop);
    sqlite3_finalize(writer->begin);
    sqlite3_finalize(writer->insert);
    sqlite3_finalize(writer->commit);
    sqlite3_close(writer->database);
    if (writer->folder >= 0) {
        /* Closing alone would leave the lock with any forked child. */
        flock(writer->folder, LOCK_UN);
        close(writer->folder);
    }
    g_clear_error(&writer->failure);
    g_free(writer);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordWriter, writer_free)

/* Waits a little, for a reader that is only looking and for the workers of a run that was just killed. */
static RecordWriter *claim_folder(const char *folder, GError **error)
{
    signal(SIGXFSZ, SIG_IGN);
    g_autoptr(RecordWriter) writer = g_new0(RecordWriter, 1);
    writer->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (writer->folder < 0) {
        fail(error, "%s: %s", folder, g_strerror(errno));
        return NULL;
    }
    for (int round = 0; round < PATIENCE_ROUNDS; round++) {
        if (flock(writer->folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return g_steal_pointer(&writer);
        g_usleep(PATIENCE_MICROSECONDS);
    }
    fail(error, "the run in %s is still going on", folder);
    return NULL;
}

static bool begin_sitting(RecordWriter *writer, GError **error)
{
    return database_run(writer->database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN", error);
}

static bool prepare_statements(RecordWriter *writer, GError **error)
{
    g_autofree char *columns = database_event_columns();
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT INTO events (%s) VALUES (?, ?", columns);
    for (int i = 0; i < EVENT_FIELD_COUNT; i++)
        g_string_append(sql, ", ?");
    writer->insert = database_prepare(writer->database, g_string_append_c(sql, ')')->str, error);
    writer->begin = writer->insert ? database_prepare(writer->database, "BEGIN", error) : NULL;
    writer->commit = writer->begin ? database_prepare(writer->database, "COMMIT", error) : NULL;
    return writer->commit != NULL;
}

static bool start_sitting(RecordWriter *writer, const Sitting *sitting, GError **error)
{
    if (!facts_store_sitting(writer->database, sitting, error) || !database_run(writer->database, "COMMIT", error) ||
        !database_number(writer->database, "SELECT max(sequence) FROM events", &writer->sequence, error) ||
        !prepare_statements(writer, error))
        return false;
    writer->flusher = flusher_start(writer->database, error);
    /* Some file systems cannot sync a folder, and need not. */
    fsync(writer->folder);
    return writer->flusher != NULL;
}

RecordWriter *record_create(const char *folder, const RunFacts *facts, const Sitting *sitting, GError **error)
{
    g_autofree char *path = g_build_filename(folder, RECORD_FILE, NULL);
    g_autoptr(RecordWriter) writer = claim_folder(folder, error);
    if (!writer)
        return NULL;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) {
        fail(error, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    close(file);

    g_autofree char *id = g_uuid_string_random();
    RunFacts named = *facts;
    named.id = id;
    writer->database = database_open(path, SQLITE_OPEN_READWRITE, "", error);
    if (writer->database && begin_sitting(writer, error) && database_create_tables(writer->database, error) &&
        facts_store_run(writer->database, &named, error) && start_sitting(writer, sitting, error))
        return g_steal_pointer(&writer);
    g_clear_pointer(&writer, writer_free);
    unlink(path);
    return NULL;
}

RecordWriter *record_continue(const char *folder, const Sitting *sitting, GError **error)
{
    g_autofree char *path = g_build_filename(folder, RECORD_FILE, NULL);
    g_autoptr(RecordWriter) writer = claim_folder(folder, error);
    if (!writer)
        return NULL;
    writer->database = database_open(path, SQLITE_OPEN_READWRITE, "", error);
    if (writer->database && database_check_format(writer->database, error) && begin_sitting(writer, error) &&
        start_sitting(writer, sitting, error))
        return g_steal_pointer(&writer);
    return NULL;
}

static void execute(RecordWriter *writer, sqlite3_stmt *statement)
{
    if (!writer->failure && sqlite3_step(statement) != SQLITE_DONE)
        database_fail(writer->database, &writer->failure);
    sqlite3_reset(statement);
}

/* SQLite stores not-a-number as NULL. */
static int bind_field(sqlite3_stmt *insert, int index, const Event *event, const EventField *field)
{
    switch (field->type) {
    case MEMBER_INTEGER:
        return sqlite3_bind_int64(insert, index, EVENT_MEMBER(int64_t, event, field));
    case MEMBER_REAL:
        return sqlite3_bind_double(insert, index, EVENT_MEMBER(double, event, field));
    case MEMBER_TEXT:
        return sqlite3_bind_text(insert, index, EVENT_MEMBER(const char *, event, field), -1, SQLITE_STATIC);
    default: {
        Bytes bytes = EVENT_MEMBER(Bytes, event, field);
        return sqlite3_bind_blob64(insert, index, bytes.size ? bytes.data : NULL, bytes.size, SQLITE_STATIC);
    }
    }
}

int64_t record_append(RecordWriter *writer, const Event *event)
{
    if (!event_is_recorded(event->kind))
        return 0;
    if (!writer->in_group)
        execute(writer, writer->begin);
    writer->in_group = true;
    writer->hazardous |= event->kind == EVENT_INTENT && g_strcmp0(event->status, "hazardous") == 0;
    sqlite3_bind_text(writer->insert, 1, event_kind_name(event->kind), -1, SQLITE_STATIC);
    sqlite3_bind_int(writer->insert, 2, event->satellite);
    for (int i = 0; i < EVENT_FIELD_COUNT; i++) {
        uint32_t unused = event_uses(event, &EVENT_FIELDS[i]) ? 0 : 1U << i;
        if (writer->blank & unused || writer->failure)
            continue;
        writer->blank = (writer->blank & ~(1U << i)) | unused;
        if (bind_field(writer->insert, i + 3, event, &EVENT_FIELDS[i]) != SQLITE_OK)
            database_fail(writer->database, &writer->failure);
    }
    execute(writer, writer->insert);
    return ++writer->sequence;
}

bool record_commit(RecordWriter *writer, GError **error)
{
    if (writer->in_group) {
        execute(writer, writer->commit);
        if (!writer->failure)
            flusher_committed(writer->flusher, writer->hazardous, &writer->failure);
        writer->in_group = writer->hazardous = false;
    }
    return !writer->failure || fail(error, "cannot write the record %s", writer->failure->message);
}

/* A file in WAL mode needs two more beside it, even to be read. Only the last connection can leave that mode. */
static bool make_self_contained(sqlite3 *database, GError **error)
{
    if (!database_run(database, "PRAGMA wal_checkpoint(FULL)", error))
        return false;
    for (int round = 0; round < PATIENCE_ROUNDS; round++) {
        int status = sqlite3_exec(database, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
        if (status != SQLITE_BUSY)
            return status == SQLITE_OK || database_fail(database, error);
        g_usleep(PATIENCE_MICROSECONDS);
    }
    return true;
}

bool record_close(RecordWriter *writer, GError **error)
{
    bool written = record_commit(writer, error);
    g_clear_pointer(&writer->flusher, flusher_stop);
    written = written && make_self_contained(writer->database, error);
    writer_free(writer);
    return written;
}
