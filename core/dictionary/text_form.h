/* The columns `encoding` and `terminator`: strings that are not UTF-8, or that end with something other than a NUL. */
#pragma once

#include "input/cell.h"

typedef struct TextForm TextForm;

/* NULL after a fault. It lives as long as the Input. */
TextForm *text_form_read(Cell encoding, Cell terminator);

/* Empty if the row names none. */
Bytes text_form_terminator(const TextForm *form);
/* Where the first terminator starts, or -1. */
int64_t text_form_find_end(const TextForm *form, Bytes bytes);
/* The text in a field's bytes, as UTF-8. Like any text from a packet, it lasts until those bytes change. */
Value text_form_decode(TextForm *form, Bytes bytes);
/* Appends the bytes for a text, and its terminator. */
void text_form_encode(const TextForm *form, Bytes text, GByteArray *out);
