/* Sorting a whole sheet moves its header down among the rows, and those above it would pass for titles. For table.c. */
#pragma once

#include "input/records.h"
#include "input/table.h"

/* A fault for each line above the header that has the form of the rows below it, and a warning for any other with as
 * many cells. It moves `records`, whose last record must be the header. */
void titles_check(Records *records, const TableLayout *layout, const Row *row);
