/* A command's typed arguments: from an `arguments` cell to the command's data, and back. */
#pragma once

#include "codec/field.h"
#include "dictionary/conversion.h"
#include "input/table.h"

/* An argument with a length ends within this many bytes. */
enum { ARGUMENTS_MAX_END = 1 << 20 };

typedef struct {
    const char *name;
    Field field;
    const Conversion *conversion; /* NULL for none */
    Value min, max;               /* converted values; no value where blank */
    Value fallback, fallback_raw; /* the `default`; no value if the argument must be given */
    const char *fallback_failure; /* as in Encoded */
    Place place;
    bool faulty; /* its row was refused: only the name and the place hold */
} Argument;

typedef struct {
    const Argument *items;
    size_t count;
} Arguments;

/* The columns that describe an argument, for a table of Column. */
/* clang-format off */
#define ARGUMENT_COLUMNS {"argument", true}, {"bit_offset", true}, {"bit_length", false}, {"type", false}, \
    {"byte_order", false}, {"conversion", false}, {"min", false}, {"max", false}, {"default", false}
/* clang-format on */

/* Reads those cells, with which the row's columns must start. */
void argument_from_row(const Row *row, Host *host, Argument *argument);

/* Refuses arguments that share a name or a bit. Returns a mask of `size` bytes with the bits that they write, which
 * lives as long as the Input. */
const uint8_t *arguments_lay_out(const Arguments *arguments, Input *input, size_t size);

/* The index of an argument, or -1. */
int arguments_find(const Arguments *arguments, const char *name);

/* Both parts live as long as the Input. */
typedef struct {
    Bytes data;
    const Value *values; /* converted, defaults included, by the argument's index; an enum's is its label */
    const Value *raws;   /* the same before conversion */
    const char *failure; /* NULL, or the tolerated crash of a plugin that has left `data` unfit to send */
} Encoded;

/* Writes a cell such as `level=3|mode=SAFE` over `data`. False after faults, which name `command`. */
bool arguments_encode(const Arguments *arguments, const char *command, Bytes data, Cell cell, Encoded *encoded);
