/* A command that the operator types while a failed row waits. It takes that row's place until it has its result, and
 * the position keeps the failed attempt meanwhile. */
#pragma once

#include "procedure/runner_private.h"

/* Takes `NAME level=3 mode=SAFE --link radio`. Gives NULL, with the runner at the command's start; or the faults, which
 * the caller frees. */
char *operator_command_begin(Runner *runner, const char *typed);
/* Puts the position back at the failed row. It does nothing unless the runner, or one before it, had left that. */
void operator_command_leave(Position *position);
/* Gives the runner back what it knew of the failed row. */
void operator_command_free(Runner *runner);
