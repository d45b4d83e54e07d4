#include "record/reader.h"

#include "event/pack.h"
#include "record/facts_store.h"
#include "record/format_1.h"
#include "record/journal_tail.h"
#include "record/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Events are read in spans of this many: an open transaction keeps the writer's log from being emptied, and a span
 * that fits SQLite's cache is counted and read for the price of one. */
enum { SPAN = 2048, BLOCK = 8 * SPAN };
enum { MOST_KEPT_BYTES = 64 << 20 };

struct Record {
    char *folder;
    sqlite3 *database;
    Digest digest;
    size_t missing_files;
    GHashTable *traffic_hashes; /* once they are needed */
    LoadedFacts facts;
    int64_t format, last_sequence;
    GPtrArray *tail; /* the events after `last_sequence`, from the journal */
    TailState tail_state;
    bool live;
    EventSelector *pick;

    EventKinds kept_kinds;
    GByteArray *kept; /* packed events */
    GArray *kept_at;  /* by sequence number: one more than the offset there, or 0 */
};

bool record_is_being_written(const char *folder)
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

static bool migrate_in_copy(Record *record, GError **error)
{
    g_autoptr(sqlite3) original = record->database;
    record->database = database_copy(original, "", error);
    return record->database && database_run(record->database, "BEGIN", error) &&
           format_1_migrate(record->database, error) && database_run(record->database, "COMMIT", error);
}

static void read_tail(Record *record, const char *folder)
{
    record->tail_state = journal_tail_read(folder, record->facts.run, record->last_sequence, record->tail);
    /* Only a resume has the procedure at hand, to list the rows that these stand for. */
    for (size_t i = 0; i < record->tail->len; i++) {
        Event *event = record->tail->pdata[i];
        event->kind = event->kind == EVENT_LEFT_OUT ? EVENT_POSITION : event->kind;
    }
}

bool record_check_seal(Record *record, GError **error)
{
    record->missing_files = 0;
    return seal_check(record->database, record->folder, &record->digest, &record->missing_files, error);
}

bool record_check_traffic_file(Record *record, const char *path, GError **error)
{
    if (!record_digest(record))
        return true;
    if (!record->traffic_hashes)
        record->traffic_hashes = seal_traffic_hashes(record->database, error);
    g_autofree char *name = g_path_get_basename(path);
    return record->traffic_hashes && seal_check_file(record->traffic_hashes, record->folder, name, error);
}

bool record_check_input(Record *record, const RecordedInput *input, GError **error)
{
    g_autoptr(GBytes) bytes = record_input(record, input, error);
    g_autofree char *hash = bytes ? record_hash((Bytes){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)}) : NULL;
    return hash &&
           (g_str_equal(hash, input->sha256) ||
            fail(error, "the run in %s has changed: its copy of %s is not as it was", record->folder, input->path));
}

static Record *open_record(const char *folder, bool checked, GError **error)
{
    g_autoptr(Record) record = g_new0(Record, 1);
    record->tail = g_ptr_array_new_with_free_func(g_free);
    record->folder = g_strdup(folder);
    record->live = record_is_being_written(folder);
    record->database = open_for_reading(folder, error);
    if (!record->database || !database_check_format(record->database, &record->format, error) ||
        (checked && !record_check_seal(record, error)) || (record->format == 1 && !migrate_in_copy(record, error)) ||
        !facts_load(record->database, &record->facts, error) ||
        !database_number(record->database, "SELECT max(sequence) FROM events", &record->last_sequence, error))
        return NULL;
    if (!checked)
        seal_read(record->database, folder, &record->digest, NULL);
    /* A sealed record is whole, so a journal beside it has nothing to add. */
    record->tail_state = TAIL_WHOLE;
    if (!record->live && !record_digest(record))
        read_tail(record, folder);
    record->pick = event_selector_new(record->database, ALL_EVENTS, record->facts.run->satellite_count, error);
    return record->pick ? g_steal_pointer(&record) : NULL;
}

Record *record_open(const char *folder, GError **error)
{
    return open_record(folder, true, error);
}

Record *record_open_unchecked(const char *folder, GError **error)
{
    return open_record(folder, false, error);
}

const char *record_digest(const Record *record)
{
    return *record->digest.text ? record->digest.text : NULL;
}

size_t record_missing_files(const Record *record)
{
    return record->missing_files;
}

void record_free(Record *record)
{
    if (!record)
        return;
    g_clear_pointer(&record->pick, event_selector_free);
    sqlite3_close(record->database);
    g_ptr_array_unref(record->tail);
    g_clear_pointer(&record->kept, g_byte_array_unref);
    g_clear_pointer(&record->kept_at, g_array_unref);
    g_clear_pointer(&record->traffic_hashes, g_hash_table_unref);
    g_clear_pointer(&record->facts.blocks, g_ptr_array_unref);
    g_free(record->folder);
    g_free(record);
}

const char *record_folder(const Record *record)
{
    return record->folder;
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

const Sitting *record_last_sitting(const Record *record)
{
    return &record->facts.sittings[record->facts.sitting_count - 1];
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
    return record->last_sequence + record->tail->len;
}

bool record_may_lack_commands(const Record *record, bool run_ended)
{
    /* A run that wrote format 1 had no journal, and recorded each command first. */
    return record->tail_state == TAIL_INCOMPLETE ||
           (record->tail_state == TAIL_NO_JOURNAL && !run_ended && record->format > 1);
}

GBytes *record_input(Record *record, const RecordedInput *input, GError **error)
{
    g_autoptr(sqlite3_stmt) query =
        database_prepare(record->database, "SELECT bytes FROM contents WHERE sha256 = ?", error);
    if (!query)
        return NULL;
    sqlite3_bind_text(query, 1, input->sha256, -1, SQLITE_STATIC);
    if (sqlite3_step(query) != SQLITE_ROW) {
        database_fail_damaged(record->database, _("an input's text is missing"), error);
        return NULL;
    }
    const void *bytes = sqlite3_column_blob(query, 0);
    return g_bytes_new(bytes, sqlite3_column_bytes(query, 0));
}

bool record_supply(Record *record, const RecordedInput *file, Input *input, GError **error)
{
    g_autoptr(GBytes) bytes = record_input(record, file, error);
    if (bytes)
        input_supply(input, file->path, (Bytes){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)});
    return bytes != NULL;
}

/* Sequence numbers have no gaps, so a record with one has lost events or was edited. */
static bool check_span(sqlite3 *database, int64_t first, int64_t last, GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT count(*) FROM events WHERE sequence BETWEEN %" PRId64 " AND %" PRId64, first, last);
    int64_t count = 0;
    return database_number(database, sql, &count, error) &&
           (count == last - first + 1 || database_fail_damaged(database, _("events are missing"), error));
}

static void visit_tail(const Record *record, EventKinds kinds, EventVisitor visit, void *context)
{
    for (size_t i = 0; i < record->tail->len; i++)
        if (kinds & EVENT_BIT(((const Event *)record->tail->pdata[i])->kind))
            visit(context, record->last_sequence + 1 + (int64_t)i, record->tail->pdata[i]);
}

void record_keep(Record *record, EventKinds kinds)
{
    record->kept_kinds = kinds;
    if (record->kept)
        return;
    record->kept = g_byte_array_new();
    record->kept_at = g_array_new(FALSE, TRUE, sizeof(uint32_t));
}

typedef struct {
    Record *record;
    EventVisitor visit;
    void *context;
} Keeper;

static void keep_and_visit(void *context, int64_t sequence, const Event *event)
{
    const Keeper *keeper = context;
    Record *record = keeper->record;
    if (record->kept_kinds & EVENT_BIT(event->kind) && sequence >= record->kept_at->len &&
        record->kept->len + sequence * sizeof(uint32_t) < MOST_KEPT_BYTES) {
        g_array_set_size(record->kept_at, (guint)sequence + 1);
        g_array_index(record->kept_at, uint32_t, sequence) = record->kept->len + 1;
        event_pack(record->kept, event);
    }
    keeper->visit(keeper->context, sequence, event);
}

static bool find_kept(const Record *record, int64_t sequence, Event *event)
{
    bool is_listed = record->kept_at && sequence > 0 && sequence < record->kept_at->len;
    uint32_t at = is_listed ? g_array_index(record->kept_at, uint32_t, sequence) : 0;
    return at && event_unpack((Bytes){record->kept->data + (at - 1), record->kept->len - (at - 1)}, event) > 0;
}

/* Reads up to BLOCK events from `first` on. */
static bool read_block(sqlite3 *database, EventSelector *selector, int64_t first, int64_t end, EventVisitor visit,
                       void *context, GError **error)
{
    end = MIN(first + BLOCK - 1, end);
    for (; first <= end; first += SPAN) {
        int64_t last = MIN(first + SPAN - 1, end);
        if (!check_span(database, first, last, error) || !event_select(selector, first, last, visit, context, error))
            return false;
    }
    return true;
}

/* A second thread reads every other block of a large record. */
typedef struct {
    sqlite3 *database;
    EventSelector *selector;
    int64_t first, end;
    GByteArray *events; /* each packed, after its sequence number */
} Helper;

static void pack_numbered(void *events, int64_t sequence, const Event *event)
{
    event_pack(g_byte_array_append(events, (const uint8_t *)&sequence, sizeof sequence), event);
}

/* NULL after a failure, which the first thread then meets for itself. */
static void *help(void *context)
{
    Helper *helper = context;
    g_byte_array_set_size(helper->events, 0);
    return read_block(helper->database, helper->selector, helper->first, helper->end, pack_numbered, helper->events,
                      NULL)
               ? helper
               : NULL;
}

static void visit_packed(const GByteArray *events, EventVisitor visit, void *context)
{
    for (size_t at = 0; at < events->len;) {
        int64_t sequence;
        Event event;
        memcpy(&sequence, events->data + at, sizeof sequence);
        at += sizeof sequence;
        ssize_t size = event_unpack((Bytes){events->data + at, events->len - at}, &event);
        g_assert(size > 0);
        at += size;
        visit(context, sequence, &event);
    }
}

bool record_each(Record *record, EventKinds kinds, EventVisitor visit, void *context, GError **error)
{
    size_t satellites = record->facts.run->satellite_count;
    int64_t end = record->last_sequence;
    g_autoptr(EventSelector) selector = event_selector_new(record->database, kinds, satellites, error);
    /* Only a sealed record is sure to look the same through a second connection. */
    bool is_helped = record->kept && record_digest(record) && record->format > 1 && end > BLOCK;
    g_autoptr(sqlite3) second = is_helped ? open_for_reading(record->folder, NULL) : NULL;
    g_autoptr(EventSelector) its_selector = second ? event_selector_new(second, kinds, satellites, NULL) : NULL;
    g_autoptr(GByteArray) events = g_byte_array_new();
    Keeper keeper = {record, visit, context};
    bool read = selector != NULL;
    for (int64_t first = 1; read && first <= end; first += BLOCK) {
        Helper helper = {second, its_selector, first + BLOCK, end, events};
        GThread *thread = its_selector ? g_thread_try_new("reader", help, &helper, NULL) : NULL;
        read = read_block(record->database, selector, first, end, keep_and_visit, &keeper, error);
        if (thread && g_thread_join(thread) && read) {
            visit_packed(events, keep_and_visit, &keeper);
            first += BLOCK;
        }
    }
    if (read)
        visit_tail(record, kinds, visit, context);
    return read;
}

static bool pick(Record *record, int64_t sequence, EventVisitor visit, void *context, GError **error)
{
    Event event;
    if (find_kept(record, sequence, &event))
        visit(context, sequence, &event);
    else if (sequence > record->last_sequence && sequence <= record_last_sequence(record))
        visit(context, sequence, record->tail->pdata[sequence - record->last_sequence - 1]);
    else
        return event_select(record->pick, sequence, sequence, visit, context, error);
    return true;
}

bool record_pick(Record *record, const int64_t *sequences, size_t count, EventVisitor visit, void *context,
                 GError **error)
{
    bool read = true;
    for (size_t first = 0; read && first < count; first += SPAN) {
        /* One transaction saves taking the file's locks for each event. */
        if (!database_run(record->database, "BEGIN", error))
            return false;
        for (size_t i = first; read && i < MIN(count, first + SPAN); i++)
            read = pick(record, sequences[i], visit, context, error);
        database_run(record->database, "ROLLBACK", NULL);
    }
    return read;
}

bool record_each_rare(Record *record, EventKind kind, EventVisitor visit, void *context, GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT sequence FROM event_%s WHERE sequence <= %" PRId64 " ORDER BY sequence",
                        EVENT_TYPES[kind].name, record->last_sequence);
    g_autoptr(sqlite3_stmt) query = database_prepare(record->database, sql, error);
    if (!query)
        return false;
    int status;
    while ((status = sqlite3_step(query)) == SQLITE_ROW)
        if (!pick(record, sqlite3_column_int64(query, 0), visit, context, error))
            return false;
    if (status != SQLITE_DONE)
        return database_fail(record->database, error);
    visit_tail(record, EVENT_BIT(kind), visit, context);
    return true;
}
