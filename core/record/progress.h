/* Where a recorded run stands: what it takes to resume it, or to repeat what did not pass. */
#pragma once

#include "record/reader.h"

typedef struct {
    char *position;     /* the newest, or NULL */
    Event *last_intent; /* or NULL */
    bool finished;      /* with no cleanup owed; always so for equipment */
    GHashTable *cases;  /* the set of the names of those that it came to */
    /* Likewise; NULL if nothing is to be repeated. It is empty for a procedure without cases. */
    GHashTable *cases_to_repeat;
} SatelliteProgress;

typedef struct {
    bool ended; /* the last sitting recorded its end */

    SatelliteProgress *satellites; /* as in RunFacts */
    size_t satellite_count;
    GPtrArray *approved; /* the cleanup commands that the operator has said yes to */
    GPtrArray *approved_by_two;
    GStringChunk *texts;
} RunProgress;

RunProgress *run_progress_read(Record *record, GError **error);
void run_progress_free(RunProgress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunProgress, run_progress_free)
