/* The record's tables of events, and its views. `events` has a row for each event, and `event_KIND` has its fields.
 *
 * A later satrun may add kinds and fields within one format: a reader takes a missing table or column as empty, and a
 * writer adds it. */
#pragma once

#include "event/fields.h"
#include "record/database.h"

/* Adds the tables and columns that are missing, and makes the views anew. */
bool event_tables_complete(sqlite3 *database, GError **error);

/* A reason has three columns: its words in English, its first cause, and all its causes with their values. */
#define CAUSE_COLUMN "cause"
#define CAUSES_COLUMN "causes"

/* Whether the kind's table has this column. */
bool event_table_has(sqlite3 *database, EventKind kind, const char *column);
