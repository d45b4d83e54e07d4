#include "floor/floor.h"

#include "history/schema.h"
#include "input/folder.h"
#include "launch/floor_claims.h"
#include "plugin/paths.h"

#include <dlfcn.h>
#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATABASE_FILE FLOOR_FOLDER "/floor.db"
#define IDENTITY_FILE FLOOR_FOLDER "/identity"

enum { MOST_IDLE_CONNECTIONS = 2 };

typedef struct {
    void (*call)(Floor *floor, void *data);
    void *data;
} Posted;

void floor_post(Floor *floor, void (*call)(Floor *floor, void *data), void *data)
{
    g_async_queue_push(floor->posted, g_memdup2(&(Posted){call, data}, sizeof(Posted)));
    eventfd_write(floor->wake, 1);
}

static void on_posted(evutil_socket_t wake, G_GNUC_UNUSED short what, void *data)
{
    Floor *floor = data;
    eventfd_read(wake, &(eventfd_t){0});
    for (Posted *posted; (posted = g_async_queue_try_pop(floor->posted)); g_free(posted))
        posted->call(floor, posted->data);
}

Sql *floor_borrow(Floor *floor)
{
    Sql *sql = g_async_queue_try_pop(floor->idle_connections);
    if (!sql)
        return sql_new(floor->driver, floor->options.database ? floor->options.database : DATABASE_FILE);
    /* One that broke while it was idle must not fail the work at hand. */
    sql_run(sql, "SELECT 1");
    sql_check(sql, NULL);
    return sql;
}

void floor_give_back(Floor *floor, Sql *sql)
{
    if (sql_check(sql, NULL) && g_async_queue_length(floor->idle_connections) < MOST_IDLE_CONNECTIONS)
        g_async_queue_push(floor->idle_connections, sql);
    else
        sql_free(sql);
}

#define INTO_LOG \
    "INSERT INTO log VALUES ((SELECT value FROM counters WHERE name = 'log'), $1, $2, $3, $4, $5, $6, $7, $8)"

void floor_log_review(const Floor *floor, Sql *sql, const char *account, const char *action, const char *subject,
                      const char *detail, const char *run, const char *entry)
{
    schema_take_turn(sql, "log");
    sql_run(sql, INTO_LOG, SQL_INTEGER(floor_utc()), floor->station, account, action, subject, detail, run, entry);
}

void floor_log(const Floor *floor, Sql *sql, const char *account, const char *action, const char *subject,
               const char *detail)
{
    floor_log_review(floor, sql, account, action, subject, detail, NULL, NULL);
}

static const SqlDriver *load_driver(const char *address, GError **error)
{
    if (!g_str_has_prefix(address, "postgresql://") && !g_str_has_prefix(address, "postgres://")) {
        fail(error, "--database wants an address such as postgresql://satrun@HOST/floor");
        return NULL;
    }
    g_autofree char *prefix = paths_prefix();
    g_autofree char *path = g_canonicalize_filename(SATRUN_PLUGIN_DIR "/../postgresql.so", prefix);
    void *module = dlopen(path, RTLD_NOW);
    const SqlDriver *driver = module ? dlsym(module, SQL_DRIVER_SYMBOL) : NULL;
    if (!driver)
        fail(error, "--database needs the package satrun-floor (%s)", dlerror());
    return driver;
}

/* Runs of other users must reach the socket there, but nobody else may read the passwords' hashes. */
static bool make_own_files(const Floor *floor, GError **error)
{
    bool was_shared = g_file_test(FLOOR_SHARED_MARK, G_FILE_TEST_EXISTS);
    if (was_shared && !floor->options.database)
        return fail(error, "this folder is one of several stations: give --database, or remove %s/%s", floor->folder,
                    FLOOR_SHARED_MARK);
    if (mkdir(FLOOR_FOLDER, 0711) != 0 && errno != EEXIST)
        return fail(error, "cannot write in %s: %s", floor->folder, translate_errno(errno));
    if (!floor->options.database)
        close(open(DATABASE_FILE, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    g_autofree char *identity = g_uuid_string_random();
    return g_file_test(IDENTITY_FILE, G_FILE_TEST_EXISTS) || g_file_set_contents(IDENTITY_FILE, identity, -1, error);
}

/* What was signed while the folder was a floor by itself must still count. */
static bool carry_over_reviews(const Floor *floor, Sql *sql, GError **error)
{
    g_autoptr(Sql) former = sql_new(&SQLITE_DRIVER, DATABASE_FILE);
    if (!schema_prepare(former, error))
        return false;
    g_autoptr(Rows) rows = sql_query(former, "SELECT at, account, action, subject, detail, run, entry FROM log "
                                             "WHERE run IS NOT NULL ORDER BY number");
    for (size_t i = 0; i < rows->count; i++) {
        const char *const *row = rows_at(rows, i);
        schema_take_turn(sql, "log");
        sql_run(sql, INTO_LOG, row[0], floor->station, row[1], row[2], row[3], row[4], row[5], row[6]);
    }
    return sql_check(former, error);
}

/* Two folders under one name would release each other's claims. */
static bool join_stations(const Floor *floor, Sql *sql, GError **error)
{
    g_autofree char *identity = NULL;
    if (!g_file_get_contents(IDENTITY_FILE, &identity, NULL, error))
        return false;
    sql_begin(sql);
    g_autoptr(Rows) added =
        sql_query(sql,
                  "INSERT INTO stations SELECT $1, $2, 0, 0, '[]' WHERE NOT EXISTS "
                  "(SELECT 1 FROM stations WHERE identity = $2) ON CONFLICT DO NOTHING RETURNING name",
                  floor->station, identity);
    if (added->count && g_file_test(DATABASE_FILE, G_FILE_TEST_EXISTS) && !carry_over_reviews(floor, sql, error))
        return false;
    g_autoptr(Rows) own = sql_query(sql, "SELECT name FROM stations WHERE identity = $1", identity);
    if (!sql_commit(sql, error))
        return false;
    if (!own->count)
        return fail(error, "another folder is already the station '%s': give --station NAME", floor->station);
    if (!g_str_equal(rows_at(own, 0)[0], floor->station))
        return fail(error,
                    "this folder is the station '%s': give that as --station. If the folder is a copy, remove "
                    "its %s",
                    rows_at(own, 0)[0], IDENTITY_FILE);
    return g_file_set_contents(FLOOR_SHARED_MARK, "", 0, error);
}

static bool prepare_database(Floor *floor, GError **error)
{
    g_autoptr(Sql) sql = floor_borrow(floor);
    return schema_prepare(sql, error) && (!floor->options.database || join_stations(floor, sql, error));
}

Floor *floor_open(const char *folder, const FloorOptions *options, GError **error)
{
    static Floor floor;
    floor = (Floor){.options = *options,
                    .station = !options->database ? ""
                               : options->station ? options->station
                                                  : g_get_host_name(),
                    .driver = options->database ? load_driver(options->database, error) : &SQLITE_DRIVER,
                    .language = language_now(),
                    .idle_connections = g_async_queue_new(),
                    .posted = g_async_queue_new(),
                    .wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                    .base = event_base_new()};
    if (!floor.driver)
        return NULL;
    if (chdir(folder) != 0) {
        fail(error, "cannot enter %s: %s", folder, translate_errno(errno));
        return NULL;
    }
    floor.folder = realpath(".", NULL);
    event_add(event_new(floor.base, floor.wake, EV_READ | EV_PERSIST, on_posted, &floor), NULL);
    return make_own_files(&floor, error) && prepare_database(&floor, error) ? &floor : NULL;
}
