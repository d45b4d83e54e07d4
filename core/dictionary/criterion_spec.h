/* A criterion as it is written, in commands.csv or a procedure. The judge compiles it for each dictionary. */
#pragma once

#include "input/table.h"

typedef struct {
    Place place;
    const char *parameter, *method, *value, *tolerance, *when; /* "" where blank; they live as long as the Input */
    bool decimal_comma;
    const char *judge_link; /* of an `and` row; NULL or "" for the step's */
} CriterionSpec;

/* The five columns, for a table of Column. */
/* clang-format off */
#define CRITERION_COLUMNS {"parameter", false}, {"method", false}, {"value", false}, {"tolerance", false}, {"when", false}
/* clang-format on */
enum { CRITERION_COLUMN_COUNT = 5 };

/* Copies the five cells, which start at `first_column`, and checks nothing. A sign such as >= becomes its method's
 * name. False if all are blank. */
bool criterion_spec_read(const Row *row, int first_column, CriterionSpec *spec);

/* For a value that is neither text nor a label: splits `28±0.5` in two. False, without a fault, if it is not so. */
bool criterion_split_tolerance(Cell value, CellList *parts);
/* Splits `24|32`, `24..32` or `24～32` in two. False after a fault. */
bool criterion_split_bounds(Cell value, CellList *bounds);

/* One of the five as a Cell again: CRITERION_CELL(input, spec, tolerance). */
#define CRITERION_CELL(input, spec, column) \
    ((Cell){input, (spec)->place, #column, (spec)->column, (spec)->decimal_comma})
