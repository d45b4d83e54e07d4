/* Judges one stint again. Like a runner it is pure, but it follows cues where a runner follows a procedure. */
#pragma once

#include "rejudge/framer.h"
#include "rejudge/tape.h"

typedef struct Replay Replay;

typedef struct {
    const Stint *stint;
    const Tape *tape;
    const Plan *plan;
    Framer *framer; /* NULL if the plan is the run's own */
    Record *record;
    const GArray *parts;   /* the script's */
    int64_t *last_attempt; /* for the results of guards that used to hold */
    EventSink events;
    /* Hears of each verdict that is not the recorded one. Its context is that of `events`. */
    void (*changed)(void *context, const Event *result, const char *was, const char *is);
    GError **error; /* for the first failure to read the record */
} ReplaySetup;

Replay *replay_new(const ReplaySetup *setup);
/* These three come in the order of their times. */
void replay_packet(Replay *replay, int link, const SatrunMessage *message);
void replay_loss(Replay *replay, int link, Nanos at);
void replay_advance(Replay *replay, Nanos now);
/* Once the tape has been played up to the stint's finish: gives the results that are left, and frees it. */
void replay_end(Replay *replay);
