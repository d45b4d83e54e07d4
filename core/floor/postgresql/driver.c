/* The module that speaks to PostgreSQL. No call waits for a silent server for longer than SILENCE_MILLISECONDS. */
#include "campaign/loopback.h"
#include "codec/said.h"
#include "history/sql_driver.h"

#include <errno.h>
#include <libpq-fe.h>
#include <poll.h>

enum { SILENCE_MILLISECONDS = 5000 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

static bool report(GError **error, const char *message)
{
    g_autofree char *line = g_strndup(message, strcspn(message, "\n"));
    return *line ? fail_in_english(error, "the database failed: %s", line)
                 : fail_in_english(error, "the database does not answer");
}

static bool exchange(PGconn *connection)
{
    int unsent = PQflush(connection), ready;
    struct pollfd socket = {.fd = PQsocket(connection), .events = POLLIN | (unsent ? POLLOUT : 0)};
    while ((ready = unsent < 0 ? 0 : poll(&socket, 1, SILENCE_MILLISECONDS)) < 0 && errno == EINTR) {
    }
    return ready > 0 && PQconsumeInput(connection);
}

static bool take(const PGresult *result, Rows *rows, GError **error)
{
    if (PQresultStatus(result) != PGRES_COMMAND_OK && PQresultStatus(result) != PGRES_TUPLES_OK)
        return report(error, PQresultErrorMessage(result));
    rows->count = PQntuples(result);
    rows->width = PQnfields(result);
    for (size_t i = 0; i < rows->count * rows->width; i++)
        g_ptr_array_add(rows->cells, g_strdup(PQgetvalue(result, (int)(i / rows->width), (int)(i % rows->width))));
    return true;
}

static bool execute(void *connection, const char *statement, const char *const *values, size_t count, Rows *rows,
                    GError **error)
{
    if (!PQsendQueryParams(connection, statement, (int)count, NULL, values, NULL, NULL, 0))
        return report(error, PQerrorMessage(connection));
    for (;;) {
        while (PQisBusy(connection))
            if (!exchange(connection))
                return report(error, PQerrorMessage(connection));
        g_autoptr(PGresult) result = PQgetResult(connection);
        if (!result)
            return true;
        if (!take(result, rows, error))
            return false;
    }
}

static void ignore_notice(G_GNUC_UNUSED void *unused, G_GNUC_UNUSED const char *message)
{
}

/* A service stands for a host that only libpq looks up. A path, or no host at all, is a Unix socket. */
static bool may_name_other_machine(const PQconninfoOption *option)
{
    const char *value = option->val ? option->val : option->envvar ? getenv(option->envvar) : NULL;
    if (!value || !g_str_has_prefix(option->keyword, "host"))
        return value && g_str_equal(option->keyword, "service");
    g_auto(GStrv) hosts = g_strsplit(value, ",", -1);
    for (char **host = hosts; *host; host++)
        if (**host && !strchr("/@", **host) && !host_is_loopback(*host))
            return true;
    return false;
}

/* libpq's own default takes any server, even without TLS, and whoever poses as the database can steer every run. */
static const char *default_ssl_mode(const char *address)
{
    PQconninfoOption *options = PQconninfoParse(address, NULL);
    bool is_far = false;
    for (const PQconninfoOption *option = options; option && option->keyword; option++)
        is_far |= may_name_other_machine(option);
    PQconninfoFree(options);
    return is_far && !getenv("PGSSLMODE") ? "verify-full" : NULL;
}

static void *open_connection(const char *address, GError **error)
{
    /* The address overrides those before it. */
    static const char *const KEYS[] = {"connect_timeout", "application_name", "sslmode",
                                       "dbname",          "client_encoding",  NULL};
    /* The server must end the transaction of a station that was cut off, as other stations wait for its locks. */
    static const char *const SETTINGS = "SELECT set_config('idle_in_transaction_session_timeout', '4s', false), "
                                        "set_config('statement_timeout', '10s', false)";
    PGconn *connection = PQconnectdbParams(
        KEYS, (const char *const[]){"5", "satrun", default_ssl_mode(address), address, "UTF8", NULL}, true);
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, true) != 0)
        report(error, PQerrorMessage(connection));
    else if (execute(connection, SETTINGS, NULL, 0, &(Rows){.cells = cells}, error))
        return connection;
    PQfinish(connection);
    return NULL;
}

static void close_connection(void *connection)
{
    PQfinish(connection);
}

__attribute__((visibility("default"))) const SqlDriver satrun_sql_driver = {
    .open = open_connection,
    .execute = execute,
    .close = close_connection,
    .begin = "BEGIN",
    .begin_schema = "SELECT pg_advisory_xact_lock(1396790354)",
    .clock = "SELECT CAST(extract(epoch FROM clock_timestamp()) * 1e9 AS BIGINT)",
    .protect_log = {"CREATE FUNCTION log_grows() RETURNS trigger LANGUAGE plpgsql AS "
                    "'BEGIN RAISE ''the log only grows''; END'",
                    "CREATE TRIGGER log_grows BEFORE UPDATE OR DELETE OR TRUNCATE ON log EXECUTE FUNCTION log_grows()"},
};
