/* Gives variables their values. A row's changes are first staged, and then made together with its move, so that they
 * and the position always fit each other; see saved_variables.h. */
#pragma once

#include "procedure/runner_private.h"

/* For the runner's `staged`. */
GArray *staging_new(void);
/* These three read the variables as they will be after the commit. */
Datum staging_get(const Runner *runner, VariablePlace place);
Datum staging_read(const Runner *runner, const Reference *reference);
Evaluation staging_begin_evaluation(Runner *runner);
bool staging_count_rounds(Runner *runner, int64_t *rounds, GError **error);

void staging_put(Runner *runner, VariablePlace place, Datum datum);
void staging_add(Runner *runner, int slot, Datum datum); /* the same for a variable, which is then not in doubt */
bool staging_add_values(Runner *runner, GError **error); /* of a `set` or a `return` */
/* Without `error`, an input that cannot be worked out is left without a value. */
bool staging_add_inputs(Runner *runner, bool of_top_file, GError **error);
void staging_add_round(Runner *runner, const Frame *loop);
/* Copies of the present file's variables, for a guard or a cleanup row. */
void staging_add_copies(Runner *runner, const Variables *from, int64_t kept_for);
/* After a stop: stages the `set` rows that need no telemetry and stand before the file's first command. */
void staging_catch_up(Runner *runner);

/* For when the position has moved on. `row` is the one that made the changes. False if nothing was staged. */
bool staging_commit(Runner *runner, int row);
void staging_discard(Runner *runner);
/* The variables that the row was to set have no value from now on. */
void staging_commit_no_values(Runner *runner);
