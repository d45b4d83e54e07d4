/* Turns a file's bytes into text. */
#pragma once

#include "input/input.h"

/* From the Input's encoding to valid UTF-8 without NULs. `text` is `bytes` itself, or else `converted`, which the
 * caller frees in any case. False after a fault in `path`. */
bool charset_decode(Input *input, const char *path, Bytes bytes, Bytes *text, char **converted);
