/* A spreadsheet saves the hex data 0012 as 12, which is hex data too. Only the other cells of its column can tell. */
#pragma once

#include "input/cell.h"

/* Notes a whole cell that is meant as hex data. Those of a sheet need no guess, and are left out. */
void hex_column_add(Cell cell);
/* Once all cells of a column are noted: a fault for each one that may have lost zeros. Then it forgets them all. */
void hex_columns_check(Input *input);
