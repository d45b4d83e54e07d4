/* Criteria for one command, as rows of commands.csv. */
#pragma once

#include "dictionary/commands.h"
#include "learn/proposals.h"

typedef struct {
    const ProposedCommand *proposed_command;
    unsigned line;          /* of the command's first row in the file; 0 if its rows are all new */
    const char *satellites; /* the `satellite` cell of a new command */
} Amendment;

/* The cells, by COMMAND_COLUMNS, of the row for the command's proposal number `index`. Only the first row has what is
 * not a criterion, and only a new command's has its id and data. */
GStrv amendment_cells(const Amendment *amendment, size_t index, bool decimal_comma);

/* The column (int) of each field: the header's, then those that the amendments need and it lacks. */
GArray *amendments_columns(const GArray *amendments, const TableLayout *layout);

/* The bytes of the command dictionary at `path` with an array of Amendment applied. Only the amended commands' rows
 * change, and the header if it lacks a column. NULL if the file cannot be written as it was. */
GBytes *amendments_apply(const GArray *amendments, Input *input, const char *path, GError **error);
