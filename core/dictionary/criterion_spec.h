/* A criterion as it is written, in commands.csv or a procedure. The judge compiles it for each dictionary. */
#pragma once

#include "input/table.h"

typedef struct {
    Place place;
    const char *parameter, *method, *value, *tolerance, *when; /* "" where blank; they live as long as the Input */
    bool decimal_comma;
} CriterionSpec;

/* The five columns, for a table of Column. */
/* clang-format off */
#define CRITERION_COLUMNS {"parameter", false}, {"method", false}, {"value", false}, {"tolerance", false}, {"when", false}
/* clang-format on */
enum { CRITERION_COLUMN_COUNT = 5 };

/* Copies the five cells, which start at `first_column`, and checks nothing. False if all are blank. */
bool criterion_spec_read(const Row *row, int first_column, CriterionSpec *spec);

/* One of the five as a Cell again: CRITERION_CELL(input, spec, tolerance). */
#define CRITERION_CELL(input, spec, column) \
    ((Cell){input, (spec)->place, #column, (spec)->column, (spec)->decimal_comma})
