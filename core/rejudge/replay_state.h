/* A replay's insides, shared by the files that make it up:
 *   replay.c    follows the cues and the time
 *   hearings.c  takes each attempt from its cue to its result
 *   sentries.c  the guards */
#pragma once

#include "judge/limit_watch.h"
#include "procedure/learnt.h"
#include "procedure/link_health.h"
#include "rejudge/replay.h"

#define RECORDING_ENDED "Not decided when the recording ends"

struct Replay {
    ReplaySetup setup;
    const Program *program;
    const Step *const *steps;
    Learnt *learnt;
    Judge *judge;
    LimitWatch **limits; /* by link */
    LinkHealth *health;
    guint next_cue;
    Nanos now;
    Nanos stirred; /* just after the newest packet, until that has been acted on */
    bool silent;   /* the recording has ended */

    GQueue hearings;     /* those that have not been told yet, in the recorded order */
    Trial *last_command; /* once it has been told, as the operator may have had it judged again */
    bool last_was_other; /* these inputs would not have sent it */
    GPtrArray *sentries;
    GString *reason;
};

/* replay.c */
/* Visits one event of the record. */
void replay_pick(Replay *replay, int64_t sequence, EventVisitor visit, void *context);
/* Emits a result, and the alarm that follows from it. */
void replay_tell_result(Replay *replay, const Event *result);

/* hearings.c */
void hearings_begin(Replay *replay, const Cue *cue);
void hearings_packet(Replay *replay, int link, Snapshot *snapshot);
void hearings_loss(Replay *replay, int link, Nanos at);
void hearings_advance(Replay *replay);
Nanos hearings_deadline(const Replay *replay);
/* Ends, as errors, all that are not decided. */
void hearings_cut(Replay *replay, const char *why);

/* sentries.c */
void sentries_begin(Replay *replay, const Cue *cue);
void sentries_end(Replay *replay, const Cue *cue);
void sentries_packet(Replay *replay, int link, Snapshot *snapshot);
void sentries_loss(Replay *replay, int link, Nanos at);
void sentries_advance(Replay *replay);
Nanos sentries_deadline(const Replay *replay);
/* Ends all. With a `why` they are errors. */
void sentries_cut(Replay *replay, const char *why);
