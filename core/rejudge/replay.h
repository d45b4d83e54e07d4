/* Judges one worker lifetime again. Like a runner it is pure, but it follows entries where a runner follows a
 * procedure. */
#pragma once

#include "rejudge/capture_player.h"
#include "rejudge/command_check.h"

typedef struct Replay Replay;

typedef struct {
    const WorkerLifetime *lifetime;
    const CapturePlayer *player;
    const Plan *plan;
    const Plan *recorded_plan;   /* NULL if it can no longer be loaded */
    CommandCheck *command_check; /* NULL if the plan is the run's own */
    Record *record;
    const Schedule *schedule;
    int64_t *last_attempt;     /* for the results of guards that used to hold */
    GuardBaselines *baselines; /* from one lifetime to the next: the run's own may be of another dictionary */
    EventSink events;
    /* Hears of each verdict that is not the recorded one. Its context is that of `events`. */
    void (*changed)(void *context, const StepRef *step, const char *was, const char *is);
    GError **error; /* for the first failure to read the record */
} ReplaySetup;

Replay *replay_new(const ReplaySetup *setup);
/* These come in the order of their times. */
void replay_packet(Replay *replay, int link, const SatrunMessage *message, Nanos now);
void replay_stream(Replay *replay, int link, uint32_t id, StreamChange change, Nanos at);
void replay_loss(Replay *replay, int link, Nanos at);
void replay_advance(Replay *replay, Nanos now);
/* Once the capture has been played up to the worker lifetime's finish: cuts off what is still open. From then on only
 * the limits are watched. */
void replay_finish(Replay *replay);
/* Gives the results that are left, and frees it. */
void replay_end(Replay *replay);
