/* The values of a run that are not numbers, such as serial numbers and modes, for comparing it with another. */
#pragma once

#include "report/run_summary.h"

typedef struct {
    int satellite;
    const char *parameter;
    char *text; /* over all rounds, without repeats that follow each other */
} SeenText;

/* For each step that has any, a GPtrArray of SeenText, by satellite. They live no longer than the summary. */
GHashTable *seen_texts_read(RunSummary *summary);
/* NULL if there is none. `texts` may be NULL. */
const SeenText *seen_text_find(const GPtrArray *texts, int satellite, const char *parameter);
