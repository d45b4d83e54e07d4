/* Format 1 had one table for all kinds of event, whose columns meant something else in each. It kept sentences where
 * there are causes now, and left some facts to be inferred. This is the only code that reads those sentences. */
#include "record/format_1.h"

#include "record/event_insert.h"
#include "record/event_select.h"
#include "record/format_1_facts.h"

#include <math.h>
#include <string.h>

/* An alarm's name told its source. Limits are all that is left of those with a link. */
#define ALARM_SOURCE \
    "CASE WHEN satellite < 0 THEN CASE name WHEN 'record' THEN 'record' WHEN 'worker' THEN 'worker' ELSE 'plugin' END" \
    " WHEN link IS NULL THEN CASE WHEN text = 'a value to record did not come' THEN 'sample'" \
    " WHEN name = 'traffic' THEN 'capture' WHEN name GLOB 'telemetry of link *' THEN 'link' ELSE 'step' END" \
    " WHEN name = 'link ' || link THEN 'link'" \
    " WHEN text GLOB 'it is stale*' OR text = 'it has come again' THEN 'stale' ELSE 'limit' END"

/* For each field that is not where the `log` view shows it, or under its own name: how format 1 gives it. */
static const struct {
    EventKind kind;
    const char *column, *sql;
} FORMULAS[] = {
    {EVENT_INTENT, "hazardous", "status IS NOT NULL"},
    {EVENT_INTENT, "safing", "0"},
    {EVENT_FINDING, "baseline_value",
     "CASE WHEN baseline GLOB '[0-9]*' OR baseline GLOB '-[0-9]*' THEN baseline + 0.0 END"},
    {EVENT_FINDING, "comparable", "NOT number"},
    {EVENT_OBSERVED, "spelled_out", "name IS NULL"},
    {EVENT_OBSERVED, "hazardous", "status IS NOT NULL"},
    {EVENT_COMPARISON, "parameter", "CASE WHEN status != 'not listed' THEN name END"},
    {EVENT_COMPARISON, "not_listed", "CASE WHEN status = 'not listed' THEN name + 0 END"},
    {EVENT_PROPOSAL, "weight", "description"},
    {EVENT_RESULT, "packet_interval", "coalesce(round(value * 1e9), -1)"},
    {EVENT_RESULT, "cut_off", "status = 'error' AND text GLOB 'Cut off in its window: *'"},
    {EVENT_RESULT, "telemetry_lost", "status = 'error' AND text GLOB '*Telemetry was lost on *'"},
    {EVENT_SAMPLE, "comparable", "NOT number"},
    {EVENT_ALARM, "source", ALARM_SOURCE},
    {EVENT_ALARM, "link",
     "CASE WHEN link IS NULL AND name GLOB 'telemetry of link *' THEN substr(name, 19) ELSE link END"},
    {EVENT_LINK, "up", "status = 'up'"},
    {EVENT_ORDER, "question", "0"},
    {EVENT_ORDER, "choice", "NULL"},
    {EVENT_STOPPED, "stops_all", "status IS NOT NULL"},
};

/* What a note held besides its text, after the common columns. */
enum { NOTE_NAME, NOTE_LINK, NOTE_STATUS, NOTE_EXPECTED, NOTE_OBSERVED };

typedef struct {
    sqlite3 *database;
    sqlite3_stmt *by_kind[EVENT_KIND_COUNT];
    EventInserter *inserter;
    Format1Facts *facts;
    GString *reason;
    GError *error;
} Migration;

static void append_source(GString *sql, EventKind kind, const EventField *field)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FORMULAS); i++)
        if (FORMULAS[i].kind == kind && g_str_equal(FORMULAS[i].column, field->column)) {
            g_string_append_printf(sql, ", %s", FORMULAS[i].sql);
            return;
        }
    static const char *const KEPT[] = {"row", "place", "description", "unit", "low", "high", NULL};
    const char *column = field->log_column                      ? field->log_column
                         : g_strv_contains(KEPT, field->column) ? field->column
                                                                : NULL;
    if (column)
        g_string_append_printf(sql, ", [%s]", g_str_equal(column, "elapsed_ms") ? "elapsed" : column);
    else /* a field that came later */
        g_string_append(sql, ", NULL");
}

static sqlite3_stmt *query_of(Migration *migration, EventKind kind)
{
    if (migration->by_kind[kind])
        return migration->by_kind[kind];
    g_autoptr(GString) sql = g_string_new("SELECT sequence");
    FOR_EACH_FIELD (field, kind)
        append_source(sql, kind, field);
    g_string_append(sql, " FROM format_1_events WHERE sequence = ?");
    return migration->by_kind[kind] = database_prepare(migration->database, sql->str, &migration->error);
}

static bool read_fields(Migration *migration, int64_t sequence, Event *event)
{
    sqlite3_stmt *query = query_of(migration, event->kind);
    if (!query)
        return false;
    sqlite3_reset(query);
    sqlite3_bind_int64(query, 1, sequence);
    if (sqlite3_step(query) != SQLITE_ROW)
        return database_fail(migration->database, &migration->error);
    int column = 0;
    FOR_EACH_FIELD (field, event->kind) {
        if (!event_read_field(sqlite3_column_value(query, ++column), event, field))
            return database_fail_damaged(migration->database, _("an event has an unknown value"), &migration->error);
        const char *sentence = field->type == MEMBER_REASON ? EVENT_MEMBER(const char *, event, field) : NULL;
        if (sentence)
            EVENT_MEMBER(Reason, event, field) = reason_set(migration->reason, CAUSE_STATED, sentence);
    }
    return true;
}

static void insert(void *context, const Event *event)
{
    Migration *migration = context;
    if (!migration->error)
        event_insert(migration->inserter, event, &migration->error);
}

static const char *note_column(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, EVENT_COLUMN_COUNT + column);
}

/* Notes stood for three other kinds as well. */
static void take_note(Migration *migration, sqlite3_stmt *row, Event *note)
{
    const char *link = note_column(row, NOTE_LINK), *file = note_column(row, NOTE_STATUS);
    Event fact = {EVENT_NOTE, note->satellite, .at = note->at};
    if (g_strcmp0(note_column(row, NOTE_NAME), "traffic") == 0 && link && file) {
        fact.kind = EVENT_CAPTURE;
        fact.capture = (CaptureStart){link, file, note_column(row, NOTE_EXPECTED), note_column(row, NOTE_OBSERVED), 0};
        note->note.reason = reason_set(migration->reason, CAUSE_TRAFFIC_KEPT, link, file);
    } else if (note_column(row, NOTE_EXPECTED)) {
        fact.kind = EVENT_CONFIRMED;
        fact.confirmed.criteria = note_column(row, NOTE_EXPECTED);
    } else if (g_strcmp0(note->note.reason.causes, "STATED\tcleanup has started") == 0) {
        note->note.reason = reason_set(migration->reason, CAUSE_CLEANUP_STARTED);
    }
    if (fact.kind != EVENT_NOTE)
        format_1_facts_take(migration->facts, &fact);
}

static bool take_row(Migration *migration, sqlite3_stmt *row, int64_t sequence, int64_t satellite_count)
{
    if (sqlite3_column_int64(row, EVENT_COLUMN_SEQUENCE) != sequence)
        return database_fail_damaged(migration->database, _("events are missing"), &migration->error);
    Event event;
    if (!event_read_common(row, satellite_count, &event, &migration->error) ||
        !read_fields(migration, sequence, &event))
        return false;
    if (event.kind == EVENT_NOTE)
        take_note(migration, row, &event);
    format_1_facts_take(migration->facts, &event);
    return !migration->error;
}

static bool take_rows(Migration *migration, int64_t satellite_count)
{
    g_autoptr(sqlite3_stmt) rows =
        database_prepare(migration->database,
                         "SELECT " EVENT_COMMON_COLUMNS ", name, link, status, expected, observed"
                         " FROM format_1_events ORDER BY sequence",
                         &migration->error);
    int status = SQLITE_ROW;
    for (int64_t sequence = 1; rows && (status = sqlite3_step(rows)) == SQLITE_ROW; sequence++)
        if (!take_row(migration, rows, sequence, satellite_count))
            return false;
    return rows && (status == SQLITE_DONE || database_fail(migration->database, &migration->error));
}

static bool copy_events(sqlite3 *database, GError **error)
{
    int64_t satellite_count = 0;
    g_autoptr(EventInserter) inserter = event_inserter_new(database, error);
    if (!inserter || !database_number(database, "SELECT count(*) FROM satellites", &satellite_count, error))
        return false;
    g_autoptr(GString) reason = g_string_new(NULL);
    Migration migration = {database, .inserter = inserter, .reason = reason};
    migration.facts = format_1_facts_new(satellite_count, (EventSink){insert, &migration});
    bool copied = take_rows(&migration, satellite_count);
    format_1_facts_free(migration.facts);
    for (EventKind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        sqlite3_finalize(migration.by_kind[kind]);
    if (!copied)
        g_propagate_error(error, migration.error);
    return copied;
}

bool format_1_migrate(sqlite3 *database, GError **error)
{
    /* Only a demo was marked as simulated. */
    return database_run(database, "ALTER TABLE run ADD demo INTEGER; UPDATE run SET demo = simulated", error) &&
           database_run(database, "ALTER TABLE events RENAME TO format_1_events", error) &&
           event_tables_complete(database, error) && copy_events(database, error) &&
           database_run(database, "DROP TABLE format_1_events", error);
}
