/* Gives a replay the variables of the run, but none that corrected inputs would have given another value. */
#pragma once

#include "rejudge/replay_private.h"

void replay_variables_set(Replay *replay, const ScheduleEntry *entry);
