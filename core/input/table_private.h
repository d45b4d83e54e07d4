#pragma once

#include "input/records.h"
#include "input/sheet.h"
#include "input/table.h"

enum { NO_COLUMN = -1 };

struct Table {
    Records records;
    Row row;
    TableLayout layout;
    size_t column_count;
    char *converted;
    Sheet *sheet; /* NULL for a CSV file */
    const char **texts;
    int *column_of_field;
    bool *holds_notes;   /* by field: such a cell alone makes no row */
    int hex_index;       /* of the column of hex data, or NO_COLUMN */
    GPtrArray *composed; /* the row's cells that text_compose changed; NULL if the file can have none */
    bool has_own_columns, has_actions, ended;
};

/* Leaves the records at the first row. A table without columns takes those of its header. False after a fault. */
bool table_read_header(Table *table);
