/* An `if` in cleanup that cannot be decided. Which branch runs is then a guess, and no guess may cost a later command.
 */
#pragma once

#include "procedure/runner_private.h"

/* Whether variables in doubt could give the condition at hand the other truth; see doubt_allows. */
bool undecided_is_guess(Runner *runner, bool truth);
/* For an `unlock`: whether a guessed `break` or `return` below it will lead back to rows that need the lock. */
bool undecided_keeps_lock(const Runner *runner);
/* For a row that fails. In an undecided block without commands, what it was to set keeps its old value, in doubt, so
 * that no later command lacks one. False elsewhere. */
bool undecided_keep_values(Runner *runner);

/* The caller commits the variables that each of the following stages. */

/* For the `if` at hand. Gives the first row of the branch to run, or its `end` for neither. `guess` is what variables
 * in doubt make of it, or TRUTH_UNKNOWN. */
int undecided_choose_branch(Runner *runner, Truth guess);
/* For a loop that might have ended here. */
void undecided_mark_round(Runner *runner, int loop);
/* For the loop at hand, whose count is `rounds` but may be in doubt. No guess may keep safing out of a loop. */
int64_t undecided_choose_rounds(Runner *runner, int64_t rounds);
/* Whether the `if`, loop or `call` in `row`, which the position is at or inside, is undecided. */
bool undecided_is_marked(const Runner *runner, int row);
/* For such a row, when it is over. */
void undecided_end(Runner *runner, int row);
/* The same at the `cleanup` row of a called file, to which a `return` leads. */
void undecided_end_body(Runner *runner);
/* For a `break` or a `return` that only a guess has led to: moves the position's loops, and gives the row of the
 * undecided block, which is all that it leaves. Otherwise 0. */
int undecided_limit_exit(Runner *runner);
