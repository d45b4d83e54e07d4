/* Two runs of a procedure side by side, such as before and after vibration. */
#pragma once

#include "codec/basics.h"

/* In percent. */
#define COMPARE_USUAL_THRESHOLD 1.0

/* For a terminal: the verdicts and texts that changed, and the values and response times that moved although they
 * passed. A value must move by more than `threshold` percent; with 0, every difference counts.
 * `worse` tells whether a step is not clean now that was before. The caller frees the text. */
char *compare_runs(const char *before, const char *after, double threshold, bool *worse, GError **error);
