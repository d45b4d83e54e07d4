/* Gives a replay the variables of the run, but none that corrected inputs would have given another value. */
#pragma once

#include "rejudge/replay_private.h"

void replay_variables_set(Replay *replay, const ScheduleEntry *entry);
/* Whether the rounds or the delay of the row go by a value that corrected inputs would change. */
bool replay_variables_change_length(const Replay *replay, int row);
