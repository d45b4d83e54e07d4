/* Turns a file's bytes into text. */
#pragma once

#include "input/cell.h"

/* From the Input's encoding to valid UTF-8 without NULs. `text` is `bytes` itself, or else `converted`, which the
 * caller frees in any case. False after a fault in `path`. */
bool charset_decode(Input *input, const char *path, Bytes bytes, Bytes *text, char **converted);
/* The bytes of an ASCII character in the set of a packet's text. 0 after a fault in `cell`: the set is unknown, or its
 * byte order would be that of this computer. */
size_t charset_unit(Cell cell, const char *name);
