/* The `field` column: a packet that is a line of text, with parts between commas or semicolons. Parts count from 1. */
#pragma once

#include "codec/field.h"

enum { TEXT_MOST_PARTS = 100000 };

/* A string loses its quotes. A number that is missing, is no number or does not fit its type is not-a-number. */
Value text_answer_read(Bytes line, uint32_t part, const Field *field);
/* For the simulator. Adds empty parts if the line has too few. */
void text_answer_write(GByteArray *line, uint32_t part, Value raw);
