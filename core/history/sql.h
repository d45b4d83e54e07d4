/* A connection to the database of many runs, for one thread. Values never become part of a statement's text.
 *
 * The first failure is kept, and drops the connection with its transaction. Until sql_check, statements then do nothing
 * and give no rows. So code that acts on "no rows" must call sql_check first. The next statement connects again. */
#pragma once

#include "codec/words.h"
#include "history/sql_driver.h"

typedef struct Sql Sql;

/* For SQLite, `address` is a path, or "" for a temporary file. */
Sql *sql_new(const SqlDriver *driver, const char *address);
void sql_free(Sql *sql);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sql, sql_free)
const SqlDriver *sql_driver(const Sql *sql);

void rows_free(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)
const char *const *rows_at(const Rows *rows, size_t index);
int64_t sql_integer(const char *cell);
/* NaN for "". */
double sql_real(const char *cell);

/* `words` are the statement and then its values, where NULL is SQL's. */
Rows *sql_execute(Sql *sql, const char *const *words, size_t count);
/* sql_query(sql, "SELECT id FROM runs WHERE phase = $1", phase) */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): a long statement is several literals */
#define sql_query(sql, ...) \
    sql_execute(sql, (const char *const[]){__VA_ARGS__}, sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))
/* NOLINTEND(bugprone-suspicious-missing-comma) */
#define sql_run(sql, ...) rows_free(sql_query(sql, __VA_ARGS__))
/* Numbers as values, which last for the statement. One that is not finite is NULL. */
#define SQL_INTEGER(number) (words_integer(number).text)
#define SQL_REAL(number) sql_real_text((char[G_ASCII_DTOSTR_BUF_SIZE]){0}, number)
const char *sql_real_text(char *buffer, double number);

/* The condition that a text has a part, in either case of letters. No character of the part has a meaning. */
#define SQL_CONTAINS(text, part) "replace(lower(" text "), lower(" part "), '') <> lower(" text ")"

/* Inserts many rows with few statements, as each costs a round trip. `head` and `tail` stand around the list after
 * VALUES. Within one batch, no two rows may have the same key. */
typedef struct {
    Sql *sql;
    const char *head, *tail;
    GPtrArray *values; /* starts as NULL */
    size_t width;
} SqlBatch;

void sql_batch_take(SqlBatch *batch, const char *const *row, size_t width);
#define sql_batch_add(batch, ...) \
    sql_batch_take(batch, (const char *const[]){__VA_ARGS__}, \
                   sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))
/* Sends the rows that still wait. */
void sql_batch_send(SqlBatch *batch);

void sql_begin(Sql *sql);
/* These give the kept failure, if there is one, and forget it. */
bool sql_commit(Sql *sql, GError **error);
bool sql_check(Sql *sql, GError **error);
