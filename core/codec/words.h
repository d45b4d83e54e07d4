/* Spans of time and numbers as short text. Each function returns it by value: `words_span(timeout).text`. */
#pragma once

#include "codec/language.h"
#include "codec/value.h"

typedef struct {
    char text[VALUE_NUMBER_SIZE];
} Words;

Words words_format(const char *format, ...) G_GNUC_PRINTF(1, 2);
Words words_integer(Wide number);
/* "0.00025 s", "0.25 s", "8 s", "12.5 s", "2 min 5 s", "3 h 20 min". */
Words words_span(Nanos span);
