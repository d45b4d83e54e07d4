/* Where a recorded run stands: what it takes to resume it, or to repeat what did not pass. */
#pragma once

#include "record/reader.h"

typedef struct {
    char *position;        /* the newest, or NULL */
    Event *last_intent; /* or NULL */
    bool finished;
    /* GINT_TO_POINTER(row) of each result other than pass, unproven and unjudged that no later attempt replaced, and of
     * each intent without a result. */
    GHashTable *failed_rows;
} SatelliteProgress;

typedef struct {
    bool ended;                    /* the last sitting recorded its end */
    Nanos last_at;                 /* the latest time in the record */
    SatelliteProgress *satellites; /* as in RunFacts */
    size_t satellite_count;
} RunProgress;

RunProgress *run_progress_read(Record *record, GError **error);
void run_progress_free(RunProgress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunProgress, run_progress_free)
