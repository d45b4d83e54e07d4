/* A run's facts on their way into and out of the record's tables. */
#pragma once

#include "record/database.h"

bool facts_store_run(sqlite3 *database, const RunFacts *facts, GError **error);
bool facts_store_sitting(sqlite3 *database, const Sitting *sitting, GError **error);

typedef struct {
    const RunFacts *run;
    const Sitting *sittings;
    size_t sitting_count;
    GPtrArray *blocks; /* all that the above point to; the caller frees it, whatever the result */
} LoadedFacts;

bool facts_load(sqlite3 *database, LoadedFacts *facts, GError **error);
