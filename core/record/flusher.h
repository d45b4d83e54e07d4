/* Brings a record's write-ahead log to the disk and keeps it short, from a thread of its own. */
#pragma once

#include "record/database.h"

typedef struct Flusher Flusher;

/* `database` is the writer's connection, whose log must exist. */
Flusher *flusher_start(sqlite3 *database, GError **error);
void flusher_stop(Flusher *flusher);

/* Follows each commit, on the writer's thread. With `durable` it waits for the disk. Reports the thread's failures. */
bool flusher_committed(Flusher *flusher, bool durable, GError **error);
