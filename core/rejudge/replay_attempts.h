/* Takes each recorded attempt from its entry in the schedule to its new result. */
#pragma once

#include "rejudge/replay_private.h"

void replay_attempts_begin(Replay *replay, const ScheduleEntry *entry);
/* For a stop that came in an open window. */
void replay_attempts_hurry(Replay *replay, const ScheduleEntry *entry);
void replay_attempts_packet(Replay *replay, int link, CachedPacket *cached);
void replay_attempts_stream(Replay *replay, int link, uint32_t id, StreamChange change, Nanos at);
void replay_attempts_loss(Replay *replay, int link, Nanos at);
void replay_attempts_advance(Replay *replay);
Nanos replay_attempts_deadline(const Replay *replay);
/* Ends, as errors, all that are not decided. */
void replay_attempts_cut(Replay *replay, Cause why);
