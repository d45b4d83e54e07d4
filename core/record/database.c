#include "record/database.h"

#include "codec/language.h"

#include <inttypes.h>
#include <string.h>

enum { BUSY_MILLISECONDS = 5000 };

static const char TABLES[] =
    "CREATE TABLE run (id TEXT NOT NULL, simulated INTEGER NOT NULL, rejudged_from TEXT, demo INTEGER,"
    " phase TEXT);"
    "CREATE TABLE satellites (satellite INTEGER PRIMARY KEY, id TEXT NOT NULL, left_out INTEGER NOT NULL,"
    " dictionary INTEGER NOT NULL, serial TEXT);"
    "CREATE TABLE equipment (satellite INTEGER PRIMARY KEY, calibration_due TEXT, users TEXT);"
    "CREATE TABLE commands (dictionary INTEGER NOT NULL, command TEXT NOT NULL);"
    "CREATE TABLE sittings (sitting INTEGER PRIMARY KEY, version TEXT, user TEXT, host TEXT, boot_id TEXT,"
    " folder TEXT, command_line TEXT, campaign TEXT, procedure TEXT);"
    "CREATE TABLE options (sitting INTEGER NOT NULL, option TEXT NOT NULL);"
    "CREATE TABLE inputs (sitting INTEGER NOT NULL, path TEXT NOT NULL, sha256 TEXT NOT NULL);"
    "CREATE TABLE contents (sha256 TEXT PRIMARY KEY, bytes BLOB NOT NULL);"
    "CREATE TABLE plugins (sitting INTEGER NOT NULL, name TEXT, version TEXT, path TEXT, sha256 TEXT);";

sqlite3 *database_open(const char *path, int flags, const char *parameters, GError **error)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *whole = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);
    g_autofree char *escaped = g_uri_escape_string(whole, "/", FALSE);
    g_autofree char *uri = g_strconcat("file://", escaped, "?", parameters, NULL);
    /* Keeping statistics takes a lock for each allocation. Only the process's first call can turn them off. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    g_autoptr(sqlite3) database = NULL;
    if (sqlite3_open_v2(uri, &database, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        fail(error, "%s: %s", path, translate_errno(sqlite3_system_errno(database)));
        return NULL;
    }
    sqlite3_busy_timeout(database, BUSY_MILLISECONDS);
    return g_steal_pointer(&database);
}

/* SQLite says "disk I/O error" whatever the system said, and a failed commit leaves the cause with the log file. */
static int system_cause(sqlite3 *database)
{
    int cause = 0;
    sqlite3_file *log = NULL;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    if (log && log->pMethods)
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &cause);
    if (!cause)
        sqlite3_file_control(database, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause ? cause : sqlite3_system_errno(database);
}

static const char *name_of(sqlite3 *database)
{
    const char *path = sqlite3_db_filename(database, "main");
    return path && *path ? path : RECORD_FILE;
}

bool database_fail_damaged(sqlite3 *database, const char *what, GError **error)
{
    return fail(error, "%s is damaged: %s", name_of(database), what);
}

bool database_fail(sqlite3 *database, GError **error)
{
    int code = sqlite3_errcode(database);
    int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? system_cause(database) : 0;
    return fail(error, "%s: %s", name_of(database), cause ? translate_errno(cause) : sqlite3_errmsg(database));
}

bool database_execute(sqlite3_stmt *statement, GError **error)
{
    bool done = sqlite3_step(statement) == SQLITE_DONE || database_fail(sqlite3_db_handle(statement), error);
    sqlite3_reset(statement);
    return done;
}

bool database_run(sqlite3 *database, const char *sql, GError **error)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK || database_fail(database, error);
}

sqlite3_stmt *database_prepare(sqlite3 *database, const char *sql, GError **error)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK)
        database_fail(database, error);
    return statement;
}

bool database_number(sqlite3 *database, const char *sql, int64_t *number, GError **error)
{
    g_autoptr(sqlite3_stmt) query = database_prepare(database, sql, error);
    if (!query)
        return false;
    if (sqlite3_step(query) != SQLITE_ROW)
        return database_fail(database, error);
    *number = sqlite3_column_int64(query, 0);
    return true;
}

bool database_create_tables(sqlite3 *database, GError **error)
{
    g_autofree char *sql = g_strdup_printf("%sPRAGMA application_id = %d", TABLES, RECORD_APPLICATION);
    return database_run(database, sql, error);
}

bool database_has(sqlite3 *database, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(database, "main", table, column, NULL, NULL, NULL, NULL, NULL) == SQLITE_OK;
}

sqlite3 *database_copy(sqlite3 *database, const char *path, GError **error)
{
    g_autoptr(sqlite3) copy = NULL;
    sqlite3_open_v2(path, &copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", database, "main");
    int status = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy);
    sqlite3_backup_finish(backup);
    if (status == SQLITE_DONE)
        return g_steal_pointer(&copy);
    fail(error, "%s: cannot make a temporary copy: %s", sqlite3_db_filename(database, "main"), sqlite3_errstr(status));
    return NULL;
}

bool database_check_format(sqlite3 *database, int64_t *format, GError **error)
{
    const char *path = sqlite3_db_filename(database, "main");
    int64_t application = 0;
    if (!database_number(database, "PRAGMA application_id", &application, NULL) &&
        sqlite3_errcode(database) != SQLITE_NOTADB)
        return database_fail(database, error);
    if (application != RECORD_APPLICATION)
        return fail(error, "%s is not the record of a satrun run", path);
    if (!database_number(database, "PRAGMA user_version", format, error))
        return false;
    if (*format > RECORD_FORMAT)
        return fail(error, "%s has format %jd, and satrun %s reads formats up to %d: use a newer satrun", path, *format,
                    SATRUN_VERSION, RECORD_FORMAT);
    return true;
}
