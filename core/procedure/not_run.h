/* The rows that a stop leaves out. A runner says only where they start, so that their number does not delay safing. */
#pragma once

#include "procedure/runner_private.h"

/* Leaves out the rest of the present file up to its cleanup, and moves there. */
void not_run_rest(Runner *runner);
/* Leaves out all that is left, cleanup included, and stays where it is. */
void not_run_all(Runner *runner);
