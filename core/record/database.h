/* What the record's writer and reader share: the format, and the way to SQLite. */
#pragma once

#include "record/facts.h"

#include <sqlite3.h>

enum { RECORD_FORMAT = 1, RECORD_APPLICATION = 0x53415452 /* "SATR" */ };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* `flags` are SQLite's, and `parameters` those of a file: URI, or "". A connection serves one thread at a time. */
sqlite3 *database_open(const char *path, int flags, const char *parameters, GError **error);
/* Sets `error` to the file and the cause of the connection's last failure, and returns false. */
bool database_fail(sqlite3 *database, GError **error);
bool database_run(sqlite3 *database, const char *sql, GError **error);
sqlite3_stmt *database_prepare(sqlite3 *database, const char *sql, GError **error);
/* The first value of a query's first row. */
bool database_number(sqlite3 *database, const char *sql, int64_t *number, GError **error);

bool database_create_tables(sqlite3 *database, GError **error);
/* Refuses anything but a record of a format that this version knows. */
bool database_check_format(sqlite3 *database, GError **error);
/* The columns of `events` after its sequence number: kind, satellite, then EVENT_FIELDS. The caller frees it. */
char *database_event_columns(void);
