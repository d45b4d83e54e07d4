/* What a record says about its run, besides the events. */
#pragma once

#include "codec/basics.h"

#define RECORD_FILE "run.db"
#define TRAFFIC_FOLDER "traffic"

/* The path of a procedure that was supplied to the Input, in UTF-8, by a subcommand. */
#define TYPED_PROCEDURE "command line"

/* The record keeps that path, and has no other sign of it. */
static inline bool procedure_is_typed(const char *path)
{
    return g_str_equal(path, TYPED_PROCEDURE);
}

typedef struct {
    const char *id;
    bool left_out; /* in the campaign, but not in this run */
    /* Its dictionary's commands, for coverage; NULL-terminated, or NULL. Equal lists are stored once. */
    const char *const *commands;
    const char *serial;          /* or NULL */
    bool equipment;              /* it runs no procedure, and has no results */
    const char *calibration_due; /* of equipment: "2027-03-01", or NULL */
    const char *users;           /* of equipment: the satellites that have it, as "A|B"; NULL if that is not known */
} RecordedSatellite;

typedef struct {
    const char *path;   /* as the Input knew it, so relative to the sitting's folder */
    Bytes bytes;        /* for the writer. A reader leaves it empty: see record_input. */
    const char *sha256; /* set by the record */
} RecordedInput;

typedef struct {
    const char *name, *version, *path;
    const char *sha256; /* if NULL, the writer hashes the file at `path` */
} RecordedPlugin;

/* One start of satrun: the run's first, or a resume. */
typedef struct {
    const char *command_line;
    const char *campaign, *procedure; /* as given, so relative to `folder`; `procedure` may be NULL */
    const char *const *options;       /* whatever a resume needs, in the caller's own words; NULL-terminated, or NULL */
    const RecordedInput *inputs;
    size_t input_count;
    const RecordedPlugin *plugins;
    size_t plugin_count;

    /* Set by the writer. */
    const char *version, *user, *host, *boot_id;
    const char *folder; /* the working folder, absolute */
} Sitting;

typedef struct {
    const char *id; /* a UUID, set by the writer */
    bool simulated;
    bool demo;                           /* its simulator and its addresses ended with it */
    const char *rejudged_from;           /* the id of the run whose recording was judged again, or NULL */
    const RecordedSatellite *satellites; /* all of the campaign's: Event.satellite is an index */
    size_t satellite_count;
    const char *phase; /* of the test campaign, or NULL */
} RunFacts;

/* Whether it is equipment that the satellite with this id has, or may have had. */
bool recorded_equipment_serves(const RecordedSatellite *recorded, const char *id);

/* As lower-case hex. The caller frees it. */
char *record_hash(Bytes bytes);
/* Differs after each reboot; "" if the system does not tell. The caller frees it. */
char *record_boot_id(void);
