/* What the record's writer and reader share: the format, and the way to SQLite. */
#pragma once

#include "record/facts.h"

#include <sqlite3.h>

enum { RECORD_FORMAT = 2, RECORD_APPLICATION = 0x53415452 /* "SATR" */ };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* `flags` are SQLite's, and `parameters` those of a file: URI, or "". A connection serves one thread at a time. */
sqlite3 *database_open(const char *path, int flags, const char *parameters, GError **error);
/* Sets `error` to the file and the cause of the connection's last failure, and returns false. */
bool database_fail(sqlite3 *database, GError **error);
/* The same for a record whose content is wrong. */
bool database_fail_damaged(sqlite3 *database, const char *what, GError **error);
/* Runs a statement that gives no rows, and resets it. */
bool database_execute(sqlite3_stmt *statement, GError **error);
bool database_run(sqlite3 *database, const char *sql, GError **error);
sqlite3_stmt *database_prepare(sqlite3 *database, const char *sql, GError **error);
/* The first value of a query's first row. */
bool database_number(sqlite3 *database, const char *sql, int64_t *number, GError **error);

/* Those that describe the run; see event_tables.h for the others. */
bool database_create_tables(sqlite3 *database, GError **error);
/* Refuses anything but a record of a format that this version knows. */
bool database_check_format(sqlite3 *database, int64_t *format, GError **error);
bool database_has(sqlite3 *database, const char *table, const char *column);
/* A copy, to change without touching the user's. With a `path` of "", it is in a file that goes when it is closed. */
sqlite3 *database_copy(sqlite3 *database, const char *path, GError **error);
