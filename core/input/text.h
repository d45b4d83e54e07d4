/* Users' text on its way to a terminal. Returned strings are the caller's to free. */
#pragma once

#include "codec/basics.h"

/* One line of valid UTF-8: controls, direction overrides and invalid bytes are spelt out, as in \x1B. */
char *text_safe(const char *text);
void text_append_safe(GString *out, const char *text);
/* The terminal cells that safe text takes; a Chinese character takes two. */
size_t text_width(const char *text);
/* Safe text of exactly `width` cells: padded with spaces, or cut and ended with an ellipsis. */
char *text_fit(const char *text, size_t width);
/* Appends bytes as "12 AB". */
void text_append_hex(GString *out, Bytes bytes);
/* Cuts white space of any script from both ends, in place. Returns the new start. */
char *text_trim(char *text, size_t length);
