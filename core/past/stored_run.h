/* What it takes to read a run's traffic: when it ran, its captures, and the dictionaries that each sitting had. */
#pragma once

#include "campaign/campaign.h"
#include "record/reader.h"

typedef struct {
    char *name;
    size_t sitting;
    Nanos start;
    GArray *satellites; /* their indexes in the record, as int */
} StoredCaptureFile;

typedef struct {
    char *folder; /* absolute */
    Record *record;
    Nanos start, end; /* of a live run, the end is now */
    GArray *resumes;  /* their times */
    GArray *captures; /* StoredCaptureFile */
    GPtrArray *inputs;
} StoredRun;

/* It does not check the seal, which would mean reading all of the traffic. Refuses a run that kept none. */
StoredRun *stored_run_open(const char *folder, GError **error);
void stored_run_free(StoredRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoredRun, stored_run_free)

/* From the record's own copies of the files, for these ids or for all. It lives as long as the run. */
const Campaign *stored_run_campaign(StoredRun *run, size_t sitting, char **only, GError **error);
