/* `satrun plugin test`: checks a plugin against the ABI. Each check has a process of its own, so a crash is a finding.
 */
#pragma once

#include "codec/basics.h"

#include <stdio.h>

typedef struct {
    const char *plugin;          /* a path, or an installed name */
    const char *options;         /* YAML for the plugin's own options, or NULL */
    const char *const *examples; /* NAME=TEXT to replace the example of that name or kind; ends with NULL, or is NULL */
} ConformanceRequest;

typedef enum { CONFORMS, DOES_NOT_CONFORM, CANNOT_BE_TESTED } Conformance;

/* Writes a line for each check to `out`, and faults in the request, or in loading, to standard error. */
Conformance conformance_test(ConformanceRequest request, FILE *out);
