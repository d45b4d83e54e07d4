/* The one reader of CSV files and sheets, as spreadsheets save them and as people type them:
 *     g_autoptr(Table) table = table_open(input, from, path, columns, G_N_ELEMENTS(columns));
 *     for (const Row *row; (row = table_next(table));) cell_integer(row_cell(row, BIT_OFFSET), 0, most, &offset); */
#pragma once

#include "input/cell.h"

typedef struct {
    const char *name; /* English, in lower case */
    bool required;    /* the file must have it; a row that leaves it blank is a fault, and is not delivered */
} Column;

typedef struct {
    Input *input;
    Place place; /* of its first line */
    const Column *columns;
    const char *const *texts; /* by index in `columns`; "" where blank or absent */
    bool decimal_comma;
    size_t start, end; /* its bytes in TableLayout.text, line end included */
} Row;

static inline Cell row_cell(const Row *row, int column)
{
    return (Cell){row->input, row->place, row->columns[column].name, row->texts[column], row->decimal_comma};
}

typedef struct Table Table;

/* NULL after a fault: the file, which was named at `from`, cannot be read or has no usable header. */
Table *table_open(Input *input, Place from, const char *path, const Column *columns, size_t count);
/* The same for a table whose header names its columns as it likes. */
Table *table_open_any(Input *input, Place from, const char *path);
const Column *table_columns(const Table *table, size_t *count);
/* The next row that is not empty, valid until the next call. NULL at the end, and for a NULL table. */
const Row *table_next(Table *table);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* How the file is written, for those who rewrite some rows and keep the rest. */
typedef struct {
    const char *text; /* the whole file as UTF-8, any byte-order mark included */
    size_t size;
    bool is_sheet; /* then `text` is not for rewriting */
    char separator;
    bool decimal_comma;
    const char *line_end; /* the header's */
    unsigned header_line;
    size_t header_end;          /* as in Row */
    size_t field_count;         /* in the header */
    const int *column_of_field; /* index in `columns`, or -1 for a note or a nameless field */
} TableLayout;

const TableLayout *table_layout(const Table *table);
/* A field of the current row by its position in the file, notes included; "" if the row is shorter. */
const char *table_field(const Table *table, size_t field);
