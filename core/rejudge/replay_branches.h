/* What follows a branch that the run did not take is not in the recording, so it cannot pass. */
#pragma once

#include "rejudge/replay_private.h"

/* Emits an `error`, unless the judgement goes the way that the run went. `cut` is why it never opened, or CAUSE_NONE.
 */
void replay_branches_compare(Replay *replay, const ScheduleEntry *entry, const Judgement *judgement, Cause cut);
