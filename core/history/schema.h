/* The tables of the database, for SQLite and PostgreSQL alike. */
#pragma once

#include "history/sql.h"

enum { SCHEMA_FORMAT = 1 };

/* Makes the tables in an empty database, and refuses one of another format. */
bool schema_prepare(Sql *sql, GError **error);
/* Within a transaction: adds one to the counter `copies`, `accounts` or `log`, which keeps others from it. */
void schema_take_turn(Sql *sql, const char *counter);
/* A key for a text, such as the name of a series. The same on every station. */
int64_t schema_id_of(const char *text);
