/* Setting, arming and ending a runner's guards. */
#pragma once

#include "procedure/runner_private.h"

/* For the row at hand. A guard that is on already takes the new values. If it lacks one, the satellite stops. */
void guards_set(Runner *runner, int row);
/* For a guard of an earlier runner, whose baseline has gone with it. */
void guards_restore(Runner *runner, int row);
/* Ends those that the `unguard` in `row` names, or with 0 all. */
void guards_end(Runner *runner, int row);
/* Notes those that have seen their first packet. */
void guards_arm(Runner *runner);
bool guards_are_armed(const Runner *runner);
