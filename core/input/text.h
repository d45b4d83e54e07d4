/* Users' text, as it comes in and on its way to a terminal. Returned strings are the caller's to free. */
#pragma once

#include "codec/basics.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* One line of valid UTF-8: controls, direction overrides and invalid bytes are spelt out, as in \x1B. */
char *text_safe(const char *text);
void text_append_safe(GString *out, const char *text);
/* The terminal cells that safe text takes; a Chinese character takes two. */
size_t text_width(const char *text);
/* Safe text of exactly `width` cells: padded with spaces, or cut and ended with an ellipsis. */
char *text_fit(const char *text, size_t width);
/* Appends bytes as "12 AB". */
void text_append_hex(GString *out, Bytes bytes);

/* These take valid UTF-8. */

/* Whether the first character is white space of any script, or invisible. */
bool text_is_space(const char *text);
/* Cuts such characters from both ends, in place. Returns the new start. */
char *text_trim(char *text, size_t length);
/* The ASCII character that the first one stands for, as a full-width digit or bracket does; else '?'. */
char text_ascii(const char *text);
/* The text with each letter and its accents as one character (NFC), since both forms look alike. */
char *text_compose(const char *text);
/* False if text_compose is sure to change nothing. It is much quicker. */
bool text_may_compose(const char *text);
/* Whether a spreadsheet would take the text for a formula, apostrophes and spaces before it aside. */
bool text_is_formula(const char *text);
