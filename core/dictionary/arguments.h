/* A command's typed arguments: from an `arguments` cell to the command's data, and back. */
#pragma once

#include "codec/field.h"
#include "dictionary/conversion.h"
#include "input/cell.h"

/* The most data that one command carries. */
enum { COMMAND_MAX_DATA = 64 << 20 };

typedef struct {
    const char *name;
    Field field;
    const Conversion *conversion; /* NULL for none */
    Value min, max;               /* converted values; no value where blank */
    Value fallback, fallback_raw; /* the `default`; no value if the argument must be given */
    Place place;
} Argument;

typedef struct {
    const Argument *items;
    size_t count;
} Arguments;

/* The index of an argument, or -1. */
int arguments_find(const Arguments *arguments, const char *name);

/* Both parts live as long as the Input. */
typedef struct {
    Bytes data;
    const Value *values; /* converted, defaults included, by the argument's index; an enum's is its label */
} Encoded;

/* Writes a cell such as `level=3|mode=SAFE` over `data`. False after faults, which name `command`. */
bool arguments_encode(const Arguments *arguments, const char *command, Bytes data, Cell cell, Encoded *encoded);

/* The converted value that a command's data holds; no value if the data is too short. Text points into `data`. */
Value argument_read(const Argument *argument, Bytes data);
