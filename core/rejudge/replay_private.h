/* A replay's insides, shared by the files that make it up:
 *   replay.c    follows the entries and the time
 *   replay attempts.c  takes each attempt from its entry to its result
 *   replay guards.c  the guards */
#pragma once

#include "judge/limit_watch.h"
#include "procedure/confirmed_criteria.h"
#include "procedure/link_health.h"
#include "rejudge/replay.h"

#define RECORDING_ENDED "Not decided when the recording ends"

struct Replay {
    ReplaySetup setup;
    const Program *program;
    const Step *const *steps;
    ConfirmedCriteria *learnt;
    Judge *judge;
    LimitWatch **limits; /* by link */
    LinkHealth *health;
    guint next_entry;
    Nanos now;
    Nanos stirred; /* just after the newest packet, until that has been acted on */
    bool silent;   /* the recording has ended */

    GQueue attempts;         /* those that have not been told yet, in the recorded order */
    Judgement *last_command; /* once it has been told, as the operator may have had it judged again */
    bool last_was_other;     /* these inputs would not have sent it */
    GPtrArray *replay_guards;
    GString *reason;
};

/* replay.c */
/* Visits one event of the record. */
void replay_pick(Replay *replay, int64_t sequence, EventVisitor visit, void *context);
/* Emits a result, and the alarm that follows from it. */
void replay_tell_result(Replay *replay, const Event *result);

/* replay attempts.c */
void replay_attempts_begin(Replay *replay, const ScheduleEntry *entry);
void replay_attempts_packet(Replay *replay, int link, CachedPacket *cached);
void replay_attempts_loss(Replay *replay, int link, Nanos at);
void replay_attempts_advance(Replay *replay);
Nanos replay_attempts_deadline(const Replay *replay);
/* Ends, as errors, all that are not decided. */
void replay_attempts_cut(Replay *replay, const char *why);

/* replay guards.c */
void replay_guards_begin(Replay *replay, const ScheduleEntry *entry);
void replay_guards_end(Replay *replay, const ScheduleEntry *entry);
void replay_guards_packet(Replay *replay, int link, CachedPacket *cached);
void replay_guards_loss(Replay *replay, int link, Nanos at);
void replay_guards_advance(Replay *replay);
Nanos replay_guards_deadline(const Replay *replay);
/* Ends all. With a `why` they are errors. */
void replay_guards_cut(Replay *replay, const char *why);
