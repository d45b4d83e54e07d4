/* `satrun import`: converts a dictionary, says what was lost, and checks the result. */
#pragma once

#include <glib.h>

typedef struct {
    const char *encoding;      /* may be NULL */
    const GArray *apids;       /* of int */
    char *const *erb_settings; /* NULL unless Ruby may be run */
} ImportOptions;

/* Returns the exit status. */
int import_convert(const char *format, const char *path, const ImportOptions *options, const char *folder);
