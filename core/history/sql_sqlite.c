#include "history/sql.h"
#include "record/database.h"

enum { BUSY_MILLISECONDS = 30000 };

static void *open_file(const char *path, GError **error)
{
    sqlite3 *database = NULL;
    if (sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL) == SQLITE_OK &&
        sqlite3_busy_timeout(database, BUSY_MILLISECONDS) == SQLITE_OK &&
        sqlite3_exec(database, "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0", NULL, NULL, NULL) ==
            SQLITE_OK)
        return database;
    fail(error, "cannot open the database %s: %s", path, sqlite3_errmsg(database));
    sqlite3_close(database);
    return NULL;
}

/* Up to SQLite 3.51.2, a checkpoint that starts while another connection commits can lose that commit. A RESTART
 * checkpoint takes the writers' lock first, which the automatic one does not. If it is busy, a later one will do. */
static void empty_log(sqlite3 *database)
{
    sqlite3_busy_timeout(database, 0);
    sqlite3_wal_checkpoint_v2(database, NULL, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
    sqlite3_busy_timeout(database, BUSY_MILLISECONDS);
}

static bool execute(void *database, const char *text, const char *const *values, size_t count, Rows *rows,
                    GError **error)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    int status = sqlite3_prepare_v2(database, text, -1, &statement, NULL);
    /* To SQLite, "$2" is a name, and has its place from where it first stands. */
    for (int i = 1; status == SQLITE_OK && i <= sqlite3_bind_parameter_count(statement); i++) {
        size_t number = sql_integer(sqlite3_bind_parameter_name(statement, i) + 1);
        g_assert(number >= 1 && number <= count);
        status = sqlite3_bind_text(statement, i, values[number - 1], -1, SQLITE_STATIC);
    }
    rows->width = sqlite3_column_count(statement);
    while ((status == SQLITE_OK || status == SQLITE_ROW) && (status = sqlite3_step(statement)) == SQLITE_ROW) {
        for (size_t i = 0; i < rows->width; i++) {
            const char *cell = (const char *)sqlite3_column_text(statement, (int)i);
            g_ptr_array_add(rows->cells, g_strdup(cell ? cell : ""));
        }
        rows->count++;
    }
    if (status != SQLITE_DONE)
        return fail(error, "the database failed: %s", sqlite3_errmsg(database));
    if (g_str_equal(text, "COMMIT"))
        empty_log(database);
    return true;
}

static void close_file(void *database)
{
    sqlite3_close(database);
}

const SqlDriver SQLITE_DRIVER = {
    .open = open_file,
    .execute = execute,
    .close = close_file,
    .begin = "BEGIN IMMEDIATE",
    .begin_schema = "SELECT 1",
    .clock = "SELECT CAST((julianday('now') - 2440587.5) * 86400e9 AS INTEGER)",
    .protect_log =
        {"CREATE TRIGGER log_stays BEFORE UPDATE ON log BEGIN SELECT RAISE(ABORT, 'the log only grows'); END",
         "CREATE TRIGGER log_grows BEFORE DELETE ON log BEGIN SELECT RAISE(ABORT, 'the log only grows'); END"},
};
