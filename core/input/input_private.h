#pragma once

#include "input/input.h"

struct Input {
    Input *whole;
    GStringChunk *strings;
    GArray *owned;
    char *unused; /* of the newest block of input_allocate */
    size_t unused_size;
    GArray *messages;
    GHashTable *lines;          /* the lines of `messages`, which it owns */
    GHashTable *counts_by_file; /* by file */
    size_t fault_count;
    bool left_out;
    const char *encoding;
    GPtrArray *files;
    GHashTable *file_by_path, *supplied;
    GHashTable *workbooks; /* by path: those on disk whose sheets are in `files` */
    Bytes last_supplied;
    GHashTable *hex_columns;
    OpenSheets *open_sheets;
    bool disk_forbidden;
    int64_t hint_allowance;
};

/* For many small things that live as long as the Input. It is aligned for a pointer. */
void *input_allocate(Input *input, size_t size);
