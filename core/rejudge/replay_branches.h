/* What follows a branch that the run did not take is not in the recording, so it cannot pass. */
#pragma once

#include "rejudge/replay_private.h"

/* Emits an `error`, unless the judgement goes the way that the run went. With a `cut`, which says why nothing could be
 * judged, the judgement may be NULL. */
void replay_branches_compare(Replay *replay, const ScheduleEntry *entry, const Judgement *judgement, Cause cut);
/* For a judgement that has just ended: whether it goes the other way, though no correction bears on it or on its time.
 * A packet can have come before the run looked, and have been read only afterwards. */
bool replay_branches_saw_other_packet(const Replay *replay, const ScheduleEntry *entry, const Judgement *judgement);
