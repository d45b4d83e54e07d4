/* The values that a variable may have, when a guess in cleanup has chosen the way; see undecided.h. One that may have
 * several is in doubt. All of it is staged and saved as the variables are. */
#pragma once

#include "procedure/runner_private.h"
#include "procedure/value_set.h"

bool doubt_has(const Runner *runner, int slot);
/* A new value set: all that the variable may be. */
GString *doubt_values(const Runner *runner, int slot);
/* For a variable that has just been staged. `values` is a value set, or NULL. */
void doubt_set(Runner *runner, int slot, const char *values);
/* It may have these values too, from the end of the block or call of this depth on. */
enum { DOUBT_NOW = -1 };
void doubt_add(Runner *runner, int slot, int depth, const char *more);
/* For that end. A slot in `changeable` that got no values for it may have any. `changeable` may be NULL. */
void doubt_end_depth(Runner *runner, const ProgramFile *file, int depth, GHashTable *changeable);

/* The variables on a way that the runner does not take: a value set for each slot that may differ there. */
typedef GHashTable OtherWay;
/* Adds to a value set what the expression can give: on that way, or on the runner's for NULL. */
void doubt_add_results(Runner *runner, OtherWay *way, const Expression *expression, GString *results);
/* Whether values in doubt can give the condition at hand this truth. That of a command is its `before` criteria. */
bool doubt_allows(Runner *runner, Truth truth);
/* If the condition reads just one variable in doubt, the way keeps only those values of it. */
void doubt_narrow(Runner *runner, OtherWay *way, Truth truth);
/* Raises `rounds` to the most that some values give the loop at hand. False if there are too many to try. */
bool doubt_count_most_rounds(Runner *runner, int64_t *rounds);
/* Adds to a value set what loop_value can give in this round. Returns that of a loop with the frame's rounds, or none.
 */
Datum doubt_add_loop_values(Runner *runner, const Frame *frame, size_t index, GString *values);
