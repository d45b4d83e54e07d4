/* The results of guards that are judged again, set against those of the run. */
#pragma once

#include "rejudge/replay_private.h"

void replay_guards_begin(Replay *replay, const ScheduleEntry *entry);
void replay_guards_end(Replay *replay, const ScheduleEntry *entry);
void replay_guards_advance(Replay *replay);
/* Ends all. Unless `why` is CAUSE_NONE, they are errors. */
void replay_guards_cut(Replay *replay, Cause why);
