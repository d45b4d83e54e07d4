/* Works out a row's values when its turn comes. */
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

/* The slots of the variables that a row reads, but for the satellite's own. */
GArray *computing_slots_read(Runner *runner, int row);
