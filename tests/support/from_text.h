/* Dictionaries and values from text, for unit tests. */
#pragma once

#include "dictionary/limits.h"

/* The number that `text` spells, which must be one. */
Value number(const char *text);
/* The value as text, which lasts until the next call. */
const char *shown(Value value);
/* The Input's messages, which last as long as it does. */
const char *messages_of(Input *input);

/* Each loads `text` as the only file of its kind in `input`. */
TelemetryFile *telemetry_from(Input *input, const char *text);
LimitsFile *limits_from(Input *input, const char *text);

#define BYTES(...) ((Bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})})
