/* Turns another system's dictionary into satrun's files. */
#pragma once

#include "input/input.h"

typedef struct Import Import;

typedef struct {
    const char *name;
    /* Whether a file that was found in a folder belongs to the dictionary. */
    bool (*wants)(const char *path);
    /* Adds what the files define. Faults go to the Input. */
    void (*read)(Import *import, const GPtrArray *paths);
    const char *home;         /* the name of the subfolders that hold the files, at any depth; may be NULL */
    const char *when_missing; /* the message for a folder without them */
} ImportFormat;

extern const ImportFormat XTCE_FORMAT, COSMOS_FORMAT, MIB_FORMAT;

/* The Input gives the character set of text files, and must outlive the Import. */
Import *import_new(Input *input);
/* Adds an APID for those space packets and commands for which the dictionary names none. */
void import_assume_apid(Import *import, int apid);
/* Lets Ruby expand COSMOS files. `settings` are NAME=VALUE, end with NULL, and must outlive the Import. */
void import_allow_erb(Import *import, char *const *settings);
void import_free(Import *import);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Import, import_free)

/* The file itself, or a folder's files in the order of their names. Empty after a fault. */
GPtrArray *import_find_files(Input *input, const ImportFormat *format, const char *path);
/* Reads one or more files. Call it once. A dictionary without any command, or packet that carries over, is a fault. */
void import_read(Import *import, const ImportFormat *format, const GPtrArray *paths);

/* Something that was left out or changed. */
typedef struct {
    Place place;
    const char *text;
    size_t others; /* how many more places the same holds for */
} Loss;

typedef struct {
    size_t packets, parameters, limits, commands, hazardous, arguments, criteria;
    const Loss *losses; /* by place */
    size_t loss_count;
} ImportSummary;

#define IMPORT_CAMPAIGN "campaign.yaml"
#define IMPORT_LOSSES "not_imported.csv"

/* Writes the files into `folder`, which is made if need be. Writes nothing if one of them is there already. */
bool import_write(Import *import, const char *folder, ImportSummary *summary, GError **error);
