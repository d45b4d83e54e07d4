#include "dictionary/criterion_spec.h"

bool criterion_spec_read(const Row *row, int first_column, CriterionSpec *spec)
{
    const char **texts[CRITERION_COLUMN_COUNT] = {&spec->parameter, &spec->method, &spec->value, &spec->tolerance,
                                                  &spec->when};
    bool given = false;
    for (int i = 0; i < CRITERION_COLUMN_COUNT; i++) {
        Cell cell = row_cell(row, first_column + i);
        *texts[i] = cell_keep(cell);
        given |= cell_given(cell);
    }
    spec->place = row->place;
    spec->decimal_comma = row->decimal_comma;
    return given;
}
