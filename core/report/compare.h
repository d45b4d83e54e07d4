/* Two runs of a procedure side by side, such as before and after vibration. */
#pragma once

#include "codec/basics.h"

/* For a terminal: the verdicts that changed, and the values and response times that moved although they passed.
 * `worse` tells whether a step is not clean now that was before. The caller frees the text. */
char *compare_runs(const char *before, const char *after, bool *worse, GError **error);
