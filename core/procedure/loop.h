/* What a `for` goes through, and the count of a `repeat` where that is computed. It lives as long as the Input. */
#pragma once

#include "expression/expression.h"

typedef enum { LOOP_COUNT, LOOP_LIST, LOOP_RANGE, LOOP_ROWS, LOOP_CHUNKS } LoopKind;

typedef struct {
    LoopKind kind;
    const char **names; /* of the variables that each round sets */
    int *slots;
    size_t name_count;
    const Expression **parts; /* the items of a list, or what stands in the brackets */
    size_t part_count;
    const Datum *cells; /* of LOOP_ROWS, row by row */
    size_t row_count;
    bool sound;
} Loop;

/* Finds the kind and the names, and reads a table. `variable` is blank for a `repeat`. */
Loop *loop_declare(Cell variable, Cell value);
/* Reads the rest, once the file's variables are known. */
void loop_read(Loop *loop, Cell value, const ExpressionNames *names);
/* Adds each Reference that it reads. */
void loop_list_references(const Loop *loop, GPtrArray *references);

/* Finds every fault that a round could have. */
bool loop_count_rounds(const Loop *loop, const Evaluation *evaluation, int64_t *rounds, GError **error);
/* The value of its variable number `index` in a round, from 1. No value after a fault. */
Datum loop_value(const Loop *loop, const Evaluation *evaluation, int64_t round, size_t index);
