/* What follows a branch that the run did not take is not in the recording, so it cannot pass. */
#pragma once

#include "rejudge/replay_private.h"

/* Emits an `error`, unless the judgement goes the way that the run went. With a `cut`, which says why nothing could be
 * judged, the judgement may be NULL. */
void replay_branches_compare(Replay *replay, const ScheduleEntry *entry, const Judgement *judgement, Cause cut);
