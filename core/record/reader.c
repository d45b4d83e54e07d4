#include "record/reader.h"

#include "event/fields.h"
#include "record/facts_store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

G_STATIC_ASSERT(EVENT_KIND_COUNT <= 32);

/* Events are read in spans of this many: an open transaction keeps the writer's log from being emptied, and a span
 * that fits SQLite's cache is counted and read for the price of one. */
enum { SPAN = 2048 };
enum { COLUMN_SEQUENCE, COLUMN_KIND, COLUMN_SATELLITE, COLUMN_FIELDS };

struct Record {
    sqlite3 *database;
    LoadedFacts facts;
    int64_t last_sequence;
    bool live;
    char *select; /* up to its WHERE */
    sqlite3_stmt *pick;
};

static bool is_being_written(const char *folder)
{
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return false;
    bool held = flock(lock, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(lock);
    return held;
}

static sqlite3 *open_for_reading(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, RECORD_FILE, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        fail(error, "%s is not the folder of a run: there is no %s", folder, path);
        return NULL;
    }
    /* A file that stayed in WAL mode, and has no log, is whole; SQLite would still want to make one beside it. */
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    bool archived = access(folder, W_OK) != 0 && !g_file_test(log, G_FILE_TEST_EXISTS);
    return database_open(path, SQLITE_OPEN_READONLY, archived ? "immutable=1" : "", error);
}

Record *record_open(const char *folder, GError **error)
{
    g_autoptr(Record) record = g_new0(Record, 1);
    g_autofree char *columns = database_event_columns();
    record->select = g_strdup_printf("SELECT sequence, %s FROM events WHERE", columns);
    record->live = is_being_written(folder);
    record->database = open_for_reading(folder, error);
    if (!record->database || !database_check_format(record->database, error) ||
        !database_number(record->database, "SELECT max(sequence) FROM events", &record->last_sequence, error) ||
        !facts_load(record->database, &record->facts, error))
        return NULL;
    g_autofree char *sql = g_strconcat(record->select, " sequence = ?", NULL);
    record->pick = database_prepare(record->database, sql, error);
    return record->pick ? g_steal_pointer(&record) : NULL;
}

void record_free(Record *record)
{
    if (!record)
        return;
    sqlite3_finalize(record->pick);
    sqlite3_close(record->database);
    g_clear_pointer(&record->facts.blocks, g_ptr_array_unref);
    g_free(record->select);
    g_free(record);
}

const RunFacts *record_facts(const Record *record)
{
    return record->facts.run;
}

const Sitting *record_sittings(const Record *record, size_t *count)
{
    *count = record->facts.sitting_count;
    return record->facts.sittings;
}

int record_find_satellite(const Record *record, const char *id)
{
    for (size_t i = 0; i < record->facts.run->satellite_count; i++) {
        if (strcmp(record->facts.run->satellites[i].id, id) == 0)
            return (int)i;
    }
    return NO_SATELLITE;
}

bool record_is_live(const Record *record)
{
    return record->live;
}

int64_t record_last_sequence(const Record *record)
{
    return record->last_sequence;
}

static bool fail_damaged(const Record *record, const char *what, GError **error)
{
    return fail(error, "%s is damaged: %s", sqlite3_db_filename(record->database, "main"), what);
}

GBytes *record_input(Record *record, const RecordedInput *input, GError **error)
{
    g_autoptr(sqlite3_stmt) query =
        database_prepare(record->database, "SELECT bytes FROM contents WHERE sha256 = ?", error);
    if (!query)
        return NULL;
    sqlite3_bind_text(query, 1, input->sha256, -1, SQLITE_STATIC);
    if (sqlite3_step(query) != SQLITE_ROW) {
        fail_damaged(record, "an input's text is missing", error);
        return NULL;
    }
    const void *bytes = sqlite3_column_blob(query, 0);
    return g_bytes_new(bytes, sqlite3_column_bytes(query, 0));
}

static void read_field(sqlite3_value *value, Event *event, const EventField *field)
{
    switch (field->type) {
    case MEMBER_INTEGER:
        EVENT_MEMBER(int64_t, event, field) = sqlite3_value_int64(value);
        break;
    case MEMBER_REAL:
        EVENT_MEMBER(double, event, field) =
            sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
        break;
    case MEMBER_TEXT:
        EVENT_MEMBER(const char *, event, field) = (const char *)sqlite3_value_text(value);
        break;
    case MEMBER_BYTES:
        EVENT_MEMBER(Bytes, event, field).data = sqlite3_value_blob(value);
        EVENT_MEMBER(Bytes, event, field).size = sqlite3_value_bytes(value);
    }
}

static bool visit_row(Record *record, sqlite3_stmt *row, EventVisitor visit, void *context, GError **error)
{
    Event event = {.kind = event_kind_named((const char *)sqlite3_column_text(row, COLUMN_KIND)),
                   .satellite = sqlite3_column_int(row, COLUMN_SATELLITE)};
    if (event.kind == EVENT_KIND_COUNT || event.satellite < NO_SATELLITE ||
        event.satellite >= (int)record->facts.run->satellite_count)
        return fail_damaged(record, "an event has an unknown kind or satellite", error);
    for (int i = 0; i < EVENT_FIELD_COUNT; i++)
        read_field(sqlite3_column_value(row, COLUMN_FIELDS + i), &event, &EVENT_FIELDS[i]);
    visit(context, sqlite3_column_int64(row, COLUMN_SEQUENCE), &event);
    return true;
}

static bool visit_rows(Record *record, sqlite3_stmt *query, EventVisitor visit, void *context, GError **error)
{
    int status;
    while ((status = sqlite3_step(query)) == SQLITE_ROW && visit_row(record, query, visit, context, error)) {
    }
    bool done = status == SQLITE_DONE || (status != SQLITE_ROW && database_fail(record->database, error));
    sqlite3_reset(query);
    return done;
}

/* Sequence numbers have no gaps, so a record with one has lost events or was edited. */
static bool check_span(Record *record, int64_t first, int64_t last, GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT count(*) FROM events WHERE sequence BETWEEN %" PRId64 " AND %" PRId64, first, last);
    int64_t count = 0;
    return database_number(record->database, sql, &count, error) &&
           (count == last - first + 1 || fail_damaged(record, "events are missing", error));
}

bool record_each(Record *record, EventKinds kinds, EventVisitor visit, void *context, GError **error)
{
    g_autoptr(GString) sql = g_string_new(record->select);
    g_string_append(sql, " sequence BETWEEN ? AND ? AND kind NOT IN (''");
    for (EventKind kind = 0; event_is_recorded(kind); kind++) {
        if (!(kinds & EVENT_BIT(kind)))
            g_string_append_printf(sql, ", '%s'", event_kind_name(kind));
    }
    g_autoptr(sqlite3_stmt) query =
        database_prepare(record->database, g_string_append(sql, ") ORDER BY sequence")->str, error);
    bool read = query != NULL;
    for (int64_t first = 1; read && first <= record->last_sequence; first += SPAN) {
        int64_t last = MIN(first + SPAN - 1, record->last_sequence);
        sqlite3_bind_int64(query, 1, first);
        sqlite3_bind_int64(query, 2, last);
        read = check_span(record, first, last, error) && visit_rows(record, query, visit, context, error);
    }
    return read;
}

bool record_pick(Record *record, const int64_t *sequences, size_t count, EventVisitor visit, void *context,
                 GError **error)
{
    bool read = true;
    for (size_t first = 0; read && first < count; first += SPAN) {
        /* One transaction saves taking the file's locks for each event. */
        if (!database_run(record->database, "BEGIN", error))
            return false;
        for (size_t i = first; read && i < MIN(count, first + SPAN); i++) {
            sqlite3_bind_int64(record->pick, 1, sequences[i]);
            read = visit_rows(record, record->pick, visit, context, error);
        }
        database_run(record->database, "ROLLBACK", NULL);
    }
    return read;
}
