/* HTML and XML in which users' text stays text. */
#pragma once

#include "input/draft.h"

/* Like printf in the C locale, but each %s is escaped for text or a quoted attribute, and may be NULL. Knows %s, %d,
 * %ld, %lld, %zu, and %f and %g with a precision; and numbered ones, from %1$s to %9$s. */
void markup(Draft *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
