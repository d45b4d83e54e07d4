/* Whether corrected inputs would give something other than the run had, at the replay's present time. */
#pragma once

#include "rejudge/replay_private.h"

bool replay_changes_assignment(const Replay *replay, const Assignment *assignment);
/* The rounds or the delay of the row. */
bool replay_changes_length(const Replay *replay, int row);
/* The truth of the row's criteria, on the newest packets. */
bool replay_changes_branch(const Replay *replay, int row);
