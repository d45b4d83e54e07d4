/* What differs between SQLite and PostgreSQL. The driver for PostgreSQL is a module, so that only it needs libpq. */
#pragma once

#include "codec/basics.h"

/* A query's answer, as text. A NULL is "". */
typedef struct {
    size_t count, width;
    GPtrArray *cells; /* row after row; it frees them */
} Rows;

typedef struct {
    void *(*open)(const char *address, GError **error);
    /* `values` stand for $1, $2 and so on. */
    bool (*execute)(void *connection, const char *statement, const char *const *values, size_t count, Rows *rows,
                    GError **error);
    /* Also drops an open transaction. */
    void (*close)(void *connection);
    const char *begin;          /* starts a transaction that will write */
    const char *begin_schema;   /* then keeps others from making the tables too */
    const char *clock;          /* gives the database's time, in nanoseconds since 1970 */
    const char *protect_log[3]; /* makes the table `log` refuse all but new rows; ends with NULL */
} SqlDriver;

extern const SqlDriver SQLITE_DRIVER;
/* The name of the module's SqlDriver. */
#define SQL_DRIVER_SYMBOL "satrun_sql_driver"
