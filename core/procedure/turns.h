/* Waiting for other satellites, at a sync or a lock; see coordinator.h. */
#pragma once

#include "procedure/runner_private.h"

/* Each carries out the present row, and leaves it PHASE_DONE. */
bool turns_sync(Runner *runner);
bool turns_lock(Runner *runner);
bool turns_unlock(Runner *runner);
/* Gives up the lock that is held or wanted, if there is one. */
void turns_release_lock(Runner *runner);
