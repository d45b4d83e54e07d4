/* Giving up all but the cleanup, and what leads to that. */
#pragma once

#include "procedure/runner_private.h"

/* Does nothing if the satellite has stopped already. */
void stop_satellite(Runner *runner, Reason why);
/* The same, for a cause without values. */
void stop_satellite_for(Runner *runner, Cause cause);
/* The part of that which follows setting `position.stopped`. */
void stop_announce(Runner *runner, Reason why, bool all);
/* Emits a failed result, and applies a policy other than `pause`. */
void stop_after_failure(Runner *runner, Event *result, OnFail policy);

/* A runner's last state. `owed` names the cleanup commands that it gives up, or is NULL. */
bool stop_finish(Runner *runner, const char *owed);
