/* Whether a run's folder is as the run left it. */
#pragma once

#include "codec/basics.h"

/* For a terminal: the digest, and what was found. `expected` is a digest, or the start of one, from a signed page; or
 * NULL. NULL if there is no record to check. The caller frees the text. */
char *verify_run(const char *folder, const char *expected, bool *unchanged, GError **error);
