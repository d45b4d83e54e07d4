#include "record/event_tables.h"

/* `events` has no index, so that a commit touches little more than each table's last page. */
static const char EVENTS[] = "CREATE TABLE IF NOT EXISTS events (sequence INTEGER PRIMARY KEY, kind TEXT NOT NULL,"
                             " satellite INTEGER NOT NULL, at INTEGER NOT NULL, position TEXT);"
                             "DROP VIEW IF EXISTS log; DROP VIEW IF EXISTS results; DROP VIEW IF EXISTS sent;"
                             "DROP VIEW IF EXISTS samples; DROP VIEW IF EXISTS alarms;";

#define COMMON_COLUMNS \
    "sequence, strftime('%Y-%m-%d %H:%M:%f', at / 1e9, 'unixepoch') AS utc, satellites.id AS satellite"
#define JOINS " JOIN events USING (sequence) LEFT JOIN satellites USING (satellite)"

static const char VIEWS[] =
    "CREATE VIEW results AS SELECT " COMMON_COLUMNS ", attempt, step, round, action, command, verdict, delivery,"
    " reason, elapsed / 1e6 AS elapsed_ms, nullif(replaces, 0) AS replaces FROM event_result" JOINS ";"
    "CREATE VIEW sent AS SELECT " COMMON_COLUMNS ", attempt, step, command, link, hex(bytes) AS bytes"
    " FROM event_intent" JOINS ";"
    "CREATE VIEW samples AS SELECT " COMMON_COLUMNS ", step, round, parameter, observed, value"
    " FROM event_sample" JOINS ";"
    "CREATE VIEW alarms AS SELECT " COMMON_COLUMNS ", name, level AS status, reason AS text FROM event_alarm" JOINS ";";

static const struct {
    const char *name, *otherwise;
} LOG_COLUMNS[] = {
    {"attempt", "0"},     {"step", "NULL"},     {"round", "NULL"},    {"action", "NULL"},   {"command", "NULL"},
    {"link", "NULL"},     {"name", "NULL"},     {"status", "NULL"},   {"delivery", "NULL"}, {"text", "NULL"},
    {"expected", "NULL"}, {"baseline", "NULL"}, {"observed", "NULL"}, {"value", "0.0"},     {"elapsed_ms", "0.0"},
    {"number", "0"},      {"data", "NULL"},
};

bool event_table_has(sqlite3 *database, EventKind kind, const char *column)
{
    g_autofree char *table = g_strconcat("event_", EVENT_TYPES[kind].name, NULL);
    return database_has(database, table, column);
}

static void append_column(GString *sql, sqlite3 *database, EventKind kind, const char *column, const char *type)
{
    if (!event_table_has(database, kind, "sequence"))
        g_string_append_printf(sql, ", [%s] %s", column, type);
    else if (!event_table_has(database, kind, column))
        g_string_append_printf(sql, "ALTER TABLE event_%s ADD [%s] %s;", EVENT_TYPES[kind].name, column, type);
}

static void append_table(GString *sql, sqlite3 *database, EventKind kind)
{
    static const char *const TYPES[] = {
        [MEMBER_INTEGER] = "INTEGER", [MEMBER_REAL] = "REAL", [MEMBER_FLAG] = "INTEGER", [MEMBER_TERM] = "TEXT",
        [MEMBER_TERM_SET] = "TEXT",   [MEMBER_TEXT] = "TEXT", [MEMBER_REASON] = "TEXT",  [MEMBER_BYTES] = "BLOB"};
    bool is_new = !event_table_has(database, kind, "sequence");
    if (is_new)
        g_string_append_printf(sql, "CREATE TABLE event_%s (sequence INTEGER PRIMARY KEY", EVENT_TYPES[kind].name);
    FOR_EACH_FIELD (field, kind) {
        append_column(sql, database, kind, field->column, TYPES[field->type]);
        if (field->type == MEMBER_REASON) {
            append_column(sql, database, kind, CAUSE_COLUMN, "TEXT");
            append_column(sql, database, kind, CAUSES_COLUMN, "TEXT");
        }
    }
    if (is_new)
        g_string_append(sql, ");");
}

/* NULL if the kind shows nothing there. The caller frees it. */
static char *log_value(EventKind kind, const char *column)
{
    static const struct {
        EventKind kind;
        const char *column, *sql;
    } FORMULAS[] = {
        {EVENT_INTENT, "status", "CASE WHEN event_intent.hazardous THEN 'hazardous' END"},
        {EVENT_FINDING, "number", "NOT event_finding.comparable"},
        {EVENT_OBSERVED, "name", "CASE WHEN NOT event_observed.spelled_out THEN event_observed.command END"},
        {EVENT_OBSERVED, "status", "CASE WHEN event_observed.hazardous THEN 'hazardous' END"},
        {EVENT_RESULT, "value", "nullif(event_result.packet_interval, -1) / 1e9"},
        {EVENT_SAMPLE, "number", "NOT event_sample.comparable"},
        {EVENT_LINK, "status", "CASE WHEN event_link.up THEN 'up' ELSE 'down' END"},
        {EVENT_STOPPED, "status", "CASE WHEN event_stopped.stops_all THEN 'all' END"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(FORMULAS); i++)
        if (FORMULAS[i].kind == kind && g_str_equal(FORMULAS[i].column, column))
            return g_strdup(FORMULAS[i].sql);
    FOR_EACH_FIELD (field, kind)
        if (g_strcmp0(field->log_column, column) == 0)
            return g_strdup_printf("event_%s.[%s]%s", EVENT_TYPES[kind].name, field->column,
                                   g_str_equal(column, "elapsed_ms") ? " / 1e6" : "");
    return NULL;
}

static void append_log_view(GString *sql)
{
    g_string_append(sql, "CREATE VIEW log AS SELECT " COMMON_COLUMNS ", events.kind AS kind");
    for (size_t i = 0; i < G_N_ELEMENTS(LOG_COLUMNS); i++) {
        g_string_append(sql, ", CASE events.kind");
        for (EventKind kind = 0; event_is_recorded(kind); kind++) {
            g_autofree char *value = log_value(kind, LOG_COLUMNS[i].name);
            if (value)
                g_string_append_printf(sql, " WHEN '%s' THEN %s", EVENT_TYPES[kind].name, value);
        }
        g_string_append_printf(sql, " ELSE %s END AS %s", LOG_COLUMNS[i].otherwise, LOG_COLUMNS[i].name);
    }
    g_string_append(sql, " FROM events LEFT JOIN satellites USING (satellite)");
    for (EventKind kind = 0; event_is_recorded(kind); kind++)
        if (EVENT_TYPES[kind].fields->column)
            g_string_append_printf(sql, " LEFT JOIN event_%s USING (sequence)", EVENT_TYPES[kind].name);
}

bool event_tables_complete(sqlite3 *database, GError **error)
{
    g_autoptr(GString) sql = g_string_new(EVENTS);
    for (EventKind kind = 0; event_is_recorded(kind); kind++)
        if (EVENT_TYPES[kind].fields->column)
            append_table(sql, database, kind);
    append_log_view(g_string_append(sql, VIEWS));
    g_string_append_printf(sql, "; PRAGMA user_version = %d", RECORD_FORMAT);
    return database_run(database, sql->str, error);
}
