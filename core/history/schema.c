#include "history/schema.h"

#include "record/facts.h"

/* Times are nanoseconds since 1970, and yes and no are 1 and 0. */
static const char *const STATEMENTS[] = {
    /* Copied from the runs' folders. */
    "CREATE TABLE runs (id TEXT PRIMARY KEY, station TEXT, folder TEXT, stamp TEXT, sequence BIGINT, procedure TEXT, "
    "phase TEXT, started BIGINT, outcome TEXT, simulated INTEGER, digest TEXT, signed TEXT, remark TEXT)",
    "CREATE INDEX runs_by_folder ON runs (folder)",
    "CREATE INDEX runs_by_time ON runs (started)",
    "CREATE INDEX runs_by_outcome ON runs (outcome, started)",
    "CREATE TABLE units (run TEXT, satellite TEXT, serial TEXT, procedure TEXT, phase TEXT, started BIGINT, "
    "outcome TEXT, whole INTEGER, counted INTEGER, at BIGINT, PRIMARY KEY (run, satellite))",
    "CREATE INDEX units_by_serial ON units (serial, procedure, phase, started)",
    "CREATE INDEX units_by_time ON units (procedure, started)",
    /* A `mark` is a path or a version. */
    "CREATE TABLE procedures (file TEXT, mark TEXT, name TEXT, PRIMARY KEY (file, mark))",
    "CREATE TABLE cases (serial TEXT, procedure TEXT, phase TEXT, name TEXT, at BIGINT, run TEXT, passed INTEGER)",
    "CREATE INDEX cases_by_serial ON cases (serial, procedure, phase, name, at)",
    "CREATE INDEX cases_by_run ON cases (run)",
    "CREATE TABLE failures (run TEXT, sequence BIGINT, satellite TEXT, serial TEXT, procedure TEXT, step TEXT, "
    "verdict TEXT, reason TEXT, times BIGINT, counted INTEGER, PRIMARY KEY (run, sequence))",
    "CREATE INDEX failures_by_step ON failures (counted, procedure, step, serial)",
    "CREATE TABLE measurements (run TEXT, series BIGINT, satellite TEXT, value DOUBLE PRECISION, low DOUBLE PRECISION, "
    "high DOUBLE PRECISION, sequence BIGINT, margin DOUBLE PRECISION, PRIMARY KEY (run, series, satellite))",

    /* Summed up with each copy, so that no page reads every run. A unit's last ten runs start from `recent`. */
    "CREATE TABLE series (id BIGINT, procedure TEXT, step TEXT, parameter TEXT, unit TEXT, "
    "room DOUBLE PRECISION, oldest BIGINT, newest BIGINT, margin DOUBLE PRECISION, margin_serial TEXT, "
    "margin_run TEXT, PRIMARY KEY (procedure, id))",
    "CREATE TABLE standings (serial TEXT, procedure TEXT, phase TEXT, runs BIGINT, started BIGINT, first TEXT, "
    "last TEXT, last_run TEXT, last_whole INTEGER, recent BIGINT, PRIMARY KEY (serial, procedure, phase))",
    "CREATE TABLE requirements (serial TEXT, requirement TEXT, status TEXT, run TEXT, sequence BIGINT, "
    "PRIMARY KEY (serial, requirement))",
    "CREATE TABLE requirement_cases (serial TEXT, requirement TEXT, part TEXT, severity INTEGER, status TEXT, "
    "at BIGINT, run TEXT, sequence BIGINT, PRIMARY KEY (serial, requirement, part))",
    "CREATE TABLE satellites (serial TEXT PRIMARY KEY, satellite TEXT, run TEXT, started BIGINT)",
    "CREATE INDEX satellites_by_time ON satellites (started)",

    /* The service's own. */
    "CREATE TABLE roster (station TEXT, serial TEXT, satellite TEXT, campaign TEXT, PRIMARY KEY (station, serial))",
    "CREATE TABLE accounts (name TEXT PRIMARY KEY, role TEXT, password TEXT)",
    "CREATE TABLE credentials (hash TEXT PRIMARY KEY, account TEXT, token TEXT, expires BIGINT)",
    /* A disposition or signature also has its run's id, and its `entry` as in the run's folder. */
    "CREATE TABLE log (number BIGINT PRIMARY KEY, at BIGINT, station TEXT, account TEXT, action TEXT, subject TEXT, "
    "detail TEXT, run TEXT, entry TEXT)",
    "CREATE INDEX log_by_run ON log (run, number)",
    "CREATE TABLE stations (name TEXT PRIMARY KEY, identity TEXT, seen BIGINT, revision BIGINT, state TEXT)",
    "CREATE TABLE messages (recipient TEXT, number BIGINT, sender TEXT, deadline BIGINT, body TEXT, "
    "PRIMARY KEY (recipient, number, sender))",
    "CREATE TABLE claims (kind TEXT, name TEXT, station TEXT, folder TEXT, process BIGINT, at BIGINT, "
    "PRIMARY KEY (kind, name))",
};

bool schema_prepare(Sql *sql, GError **error)
{
    sql_begin(sql);
    sql_run(sql, sql_driver(sql)->begin_schema);
    sql_run(sql, "CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, value BIGINT)");
    g_autoptr(Rows) format = sql_query(sql, "SELECT value FROM counters WHERE name = 'format'");
    if (!format->count) {
        for (size_t i = 0; i < G_N_ELEMENTS(STATEMENTS); i++)
            sql_run(sql, STATEMENTS[i]);
        for (const char *const *statement = sql_driver(sql)->protect_log; *statement; statement++)
            sql_run(sql, *statement);
        sql_run(sql, "INSERT INTO counters VALUES ('format', $1), ('copies', 0), ('accounts', 0), ('log', 0)",
                SQL_INTEGER(SCHEMA_FORMAT));
    }
    /* A database of this format may be older than this table, and a run that was copied then has no row. */
    if (!format->count || sql_integer(rows_at(format, 0)[0]) == SCHEMA_FORMAT)
        sql_run(sql, "CREATE TABLE IF NOT EXISTS versions (run TEXT PRIMARY KEY, files TEXT)");
    return sql_commit(sql, error) &&
           (!format->count || sql_integer(rows_at(format, 0)[0]) == SCHEMA_FORMAT ||
            fail(error, "the database has format %s, and this satrun knows format %d: upgrade satrun",
                 rows_at(format, 0)[0], SCHEMA_FORMAT));
}

void schema_take_turn(Sql *sql, const char *counter)
{
    sql_run(sql, "UPDATE counters SET value = value + 1 WHERE name = $1", counter);
}

int64_t schema_id_of(const char *text)
{
    g_autofree char *hash = record_hash((Bytes){(const uint8_t *)text, strlen(text)});
    hash[15] = '\0';
    return g_ascii_strtoll(hash, NULL, 16);
}
