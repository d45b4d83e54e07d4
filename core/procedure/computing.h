/* Works out a row's values when its turn comes, and gives variables theirs. */
#pragma once

#include "procedure/runner_private.h"

/* Gives the runner the variables of its setup. */
void computing_restore(Runner *runner);
void computing_free(Runner *runner);

/* Whether the row has values that are not worked out yet. computing_begin then comes before the row's own state: it
 * hands back with the row's step ready, or with an error as its result. Only the step of a row that may still borrow
 * values (left_values.h) is handed back unbound. */
bool computing_is_due(const Runner *runner);
bool computing_begin(Runner *runner);
/* Reads the clock again for a command that is about to go out. False if the row has got an error. */
bool computing_refresh(Runner *runner);
/* The last part of computing_begin. False if the row has got an error, which it does not while it `may_borrow`. */
bool computing_bind(Runner *runner, bool may_borrow);
/* Ends the row with an error, and frees that. */
bool computing_fail(Runner *runner, GError *error);

/* These stage changes of variables. computing_commit makes them, once the position has moved on. */
bool computing_stage_values(Runner *runner, GError **error); /* of a `set` or a `return` */
/* Without `error`, an input that cannot be worked out is left without a value. */
bool computing_stage_inputs(Runner *runner, bool of_top_file, GError **error);
void computing_stage_round(Runner *runner, const Frame *loop);
void computing_stage(Runner *runner, int slot, Datum datum);
/* A variable is in doubt if an undecided `if` might have set it otherwise, or if it was worked out from such a one. */
void computing_stage_doubt(Runner *runner, int slot, bool in_doubt);
/* Copies of the present file's variables, for a guard or an owed row. */
void computing_stage_copies(Runner *runner, int64_t kept_for);
void computing_stage_copies_of(Runner *runner, const Variables *from, int64_t kept_for);
/* `row` is the one that made them. False if nothing was staged. */
bool computing_commit(Runner *runner, int row);

/* The slots of the variables that a row reads, but for the satellite's own. */
GArray *computing_slots_read(Runner *runner, int row);
/* Whether the row at hand reads a variable that is in doubt. */
bool computing_reads_doubt(Runner *runner);

/* The variables that the row was to set have no value from now on. */
void computing_drop_values(Runner *runner);
/* After a stop: stages the `set` rows that need no telemetry and stand before the file's first command. */
void computing_catch_up(Runner *runner);
bool computing_count_rounds(Runner *runner, int64_t *rounds, GError **error);
