/* The rows that a stop leaves out. */
#pragma once

#include "procedure/runner_private.h"

/* Gives not_run for the rest of the present file up to its cleanup, and moves there. */
void not_run_rest(Runner *runner);

/* Whether RunnerSetup.only_rows lets a send or check run. */
bool not_run_is_chosen(const Runner *runner, int row);
