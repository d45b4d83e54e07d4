/* An `if` in cleanup that cannot be decided. Which branch runs is then a guess, and no guess may cost a later command.
 */
#pragma once

#include "procedure/runner_private.h"

/* Whether the row at hand is in cleanup, and reads a variable that is in doubt. */
bool undecided_reads_doubt(Runner *runner);
/* For the `if` at hand. Gives the first row of the branch to run, or its `end` for neither. `guess` is what variables
 * in doubt make of it, or TRUTH_UNKNOWN. */
int undecided_choose_branch(Runner *runner, Truth guess);
/* Whether the row at hand is in an undecided block without commands. */
bool undecided_only_sets_values(const Runner *runner);
/* For a loop whose rounds are a guess. */
void undecided_mark(Runner *runner, int row);
/* Whether the `if`, loop or `call` in `row`, which the position is at or inside, is undecided. */
bool undecided_is_marked(const Runner *runner, int row);
/* For such a row, when it is over. The caller commits the variables that this stages. */
void undecided_end(Runner *runner, int row);
/* The same at the `cleanup` row of a called file, to which a `return` leads. */
void undecided_end_body(Runner *runner);
/* For a `break` or a `return` that only a guess has led to: moves the position's loops, and gives the row of the
 * undecided block, which is all that it leaves. Otherwise 0. */
int undecided_limit_exit(Runner *runner);
