/* Arguments that repeat. The rows that name one counter in `count` form a *group*, and are laid out as for one round.
 */
#pragma once

#include "dictionary/arguments.h"

/* Finds each row's counter. `size` is that of the command's data. */
void argument_groups_settle(Arguments *arguments, GHashTable *by_name, Input *input, size_t size);

/* Whether each round of `inner` has just one value of `outer`. */
bool argument_is_within(const Arguments *arguments, const Argument *inner, const Argument *outer);

/* The arguments for one step, with as many rounds as its `pairs` ask for. A row's first round keeps the row's index,
 * and the others follow all rows. NULL after a fault. It lives as long as the Input. */
const Arguments *argument_groups_unroll(const Arguments *rows, const char *command, Cell cell, const CellList *pairs);

/* Among those, the index of the row's value that belongs to the same round as `reader`. */
size_t argument_in_round(const Arguments *unrolled, size_t row, const Argument *reader);
