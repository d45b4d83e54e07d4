/* A spreadsheet saves the hex data 0012 as 12, which is hex data too. Only the other cells of its column can tell. */
#pragma once

#include "input/cell.h"

/* Start with all zeros. */
typedef struct {
    GArray *suspects;        /* the cells that a spreadsheet could have shortened */
    size_t width, witnesses; /* of the cells that it leaves alone, as they hold a letter */
    bool uneven, padded;     /* whether those differ in width, and whether one starts with a zero byte */
    bool zeros_kept;         /* a cell of digits alone starts with 0 */
    unsigned damaged_line;   /* of the first cell that was plainly taken for a number */
} HexColumn;

void hex_column_add(HexColumn *column, Cell cell);
/* Once all cells are added: a fault for each one that the others give away. */
void hex_column_check(const HexColumn *column);
void hex_column_clear(HexColumn *column);
