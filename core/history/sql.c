#include "history/sql.h"

#include "codec/said.h"

#include <math.h>

/* SQLite looks each name such as $7 up among those before it, so a longer statement costs more for each row. */
enum { BATCH_VALUES = 400 };

struct Sql {
    const SqlDriver *driver;
    char *address;
    void *connection;
    GError *error;
};

Sql *sql_new(const SqlDriver *driver, const char *address)
{
    Sql *sql = g_new(Sql, 1);
    *sql = (Sql){.driver = driver, .address = g_strdup(address)};
    return sql;
}

void sql_free(Sql *sql)
{
    if (sql->connection)
        sql->driver->close(sql->connection);
    g_clear_error(&sql->error);
    g_free(sql->address);
    g_free(sql);
}

const SqlDriver *sql_driver(const Sql *sql)
{
    return sql->driver;
}

void rows_free(Rows *rows)
{
    g_ptr_array_unref(rows->cells);
    g_free(rows);
}

const char *const *rows_at(const Rows *rows, size_t index)
{
    g_assert(index < rows->count);
    return (const char *const *)rows->cells->pdata + index * rows->width;
}

int64_t sql_integer(const char *cell)
{
    return g_ascii_strtoll(cell, NULL, 10);
}

double sql_real(const char *cell)
{
    return *cell ? g_ascii_strtod(cell, NULL) : NAN;
}

const char *sql_real_text(char *buffer, double number)
{
    return isfinite(number) ? g_ascii_dtostr(buffer, G_ASCII_DTOSTR_BUF_SIZE, number) : NULL;
}

Rows *sql_execute(Sql *sql, const char *const *words, size_t count)
{
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){.cells = g_ptr_array_new_with_free_func(g_free)};
    if (!sql->error && !sql->connection)
        sql->connection = sql->driver->open(sql->address, &sql->error);
    if (sql->error)
        return rows;
    /* PostgreSQL refuses text that is not UTF-8. */
    g_autoptr(GPtrArray) values = g_ptr_array_new_full(count, g_free);
    for (size_t i = 1; i < count; i++)
        g_ptr_array_add(values, words[i] ? g_utf8_make_valid(words[i], -1) : NULL);
    if (!sql->driver->execute(sql->connection, words[0], (const char *const *)values->pdata, values->len, rows,
                              &sql->error)) {
        sql->driver->close(g_steal_pointer(&sql->connection));
        rows->count = 0;
    }
    return rows;
}

void sql_batch_take(SqlBatch *batch, const char *const *row, size_t width)
{
    if (!batch->values)
        batch->values = g_ptr_array_new_with_free_func(g_free);
    batch->width = width;
    for (size_t i = 0; i < width; i++)
        g_ptr_array_add(batch->values, g_strdup(row[i]));
    if (batch->values->len >= BATCH_VALUES)
        sql_batch_send(batch);
}

void sql_batch_send(SqlBatch *batch)
{
    g_autoptr(GPtrArray) words = g_steal_pointer(&batch->values);
    if (!words)
        return;
    GString *statement = g_string_new(batch->head);
    for (size_t row = 0; row < words->len; row += batch->width)
        for (size_t i = 0; i < batch->width; i++)
            g_string_append_printf(statement, "%s$%zu", i ? ", " : row ? "), (" : " VALUES (", row + i + 1);
    g_string_append_printf(statement, ") %s", batch->tail);
    g_ptr_array_insert(words, 0, g_string_free(statement, false));
    rows_free(sql_execute(batch->sql, (const char *const *)words->pdata, words->len));
}

void sql_begin(Sql *sql)
{
    sql_run(sql, sql->driver->begin);
}

bool sql_commit(Sql *sql, GError **error)
{
    sql_run(sql, "COMMIT");
    return sql_check(sql, error);
}

bool sql_check(Sql *sql, GError **error)
{
    if (!sql->error)
        return true;
    /* A driver in a module has no catalogue. */
    g_autofree char *words = said_translated(sql->error->message);
    g_clear_error(&sql->error);
    return fail(error, "%s", words);
}
