/* One row of a procedure file. */
#pragma once

#include "procedure/program.h"

/* NULL after a fault. */
Table *procedure_table_open(Input *input, Place from, const char *path);
/* Reads all that the row says by itself. `criterion` has a place only if the row has one. False if the row's action is
 * unknown, so that nothing can be made of it; other faults leave a usable instruction. */
bool instruction_read(const Row *row, Roster *roster, Instruction *instruction, ScopedCriterion *criterion);
/* A send that stands in no file. */
Instruction instruction_for_command(const char *command, const char *arguments, const char *link);
