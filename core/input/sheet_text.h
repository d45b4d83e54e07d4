/* Lays a sheet's cells out as the text that sheet.h describes. For sheet_cells.c. */
#pragma once

#include "input/workbook.h"

/* Rows count from 1, and fields from 0. */
typedef struct {
    unsigned row, field;
} CellAddress;

typedef struct {
    CellAddress at;
    SheetValue value;
} FilledCell;

typedef struct {
    CellAddress first, last;
    SheetValue value; /* sheet_lay_out finds it */
} Merge;

/* `cells` are in the order of reading. What the text takes is added to `expanded`, which has a limit. */
bool sheet_lay_out(Sheet *sheet, const GArray *cells, GArray *merges, size_t *expanded, GError **error);
