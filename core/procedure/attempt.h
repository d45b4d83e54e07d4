/* One attempt at a row that sends or judges, from its start to its result. */
#pragma once

#include "procedure/runner_private.h"

bool attempt_begin(Runner *runner);
/* Opens another window on the command that has gone out. */
bool attempt_judge_again(Runner *runner);
/* For a state that waits for the row's turn on equipment. It turns to `next`, unless the row is left or put off. */
bool attempt_await_turn(Runner *runner, RunnerState next);
/* Ends the attempt at hand, if there is one, because of a stop. */
void attempt_interrupt(Runner *runner, Reason why);
