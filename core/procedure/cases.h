/* Running only some of a procedure's cases. */
#pragma once

#include "procedure/runner_private.h"

/* Whether the present row runs. A case that is left out still gives the later ones its guards and its limit set;
 * case_check.h refuses a choice for which that cannot be done. */
bool cases_want_row(const Runner *runner);
/* For a `case` row that runs. */
void cases_announce(Runner *runner);
/* Whether the present row is in a chosen case, or in none. */
bool cases_is_chosen(const Runner *runner);
