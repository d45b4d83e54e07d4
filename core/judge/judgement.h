/* Judges one step by the verdict rules. Packets and times are handed to it.
 *
 *     WAITING --prepare--> WAITING --open--> OPEN --advance, cut--> OVER --reopen--> OPEN
 *                     `--> OVER, if a precondition is false or a baseline is missing
 *
 * Its user waits for judgement_lag_until and then for judgement_ready_from, before it prepares and opens it.
 *
 * What must hold:
 * - Only a packet that came while it was OPEN is evidence.
 * - It stays OPEN after its window only if all is satisfied, and a criterion still awaits a packet that is late enough.
 * - The first decision stands, unless news of a stream dates from before it. A command's judgement stays OPEN after it,
 * until the delivery is known.
 * - Every judgement that is OVER has been decided.
 * - A command is clean only if it was delivered, and no judgement is clean that was cut off. */
#pragma once

#include "judge/criterion.h"
#include "judge/judge.h"
#include "plugin/adapter.h"

typedef struct Judgement Judgement;

typedef struct {
    JudgementKind kind;
    Criteria criteria;
    int link;          /* that carries the command */
    int judge_link;    /* whose telemetry counts, for the packets that it carries */
    Nanos timeout;     /* not for a guard, which has no end */
    bool restarts;     /* the command is to restart the satellite */
    bool safing;       /* the command goes out even without its baselines */
    bool urgent;       /* it is cleanup after a stop: the next command waits for no proof, nor for missing telemetry */
    uint32_t id;       /* the command's */
    bool went_out;     /* for re-judging: the run sent it, whatever its preconditions say now */
    bool was_in_force; /* for a guard, before a resume: no packet can show how things were before that */
} JudgementSetup;

Judgement *judgement_new(Judge *judge, const JudgementSetup *setup);
void judgement_free(Judgement *judgement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Judgement, judgement_free)

/* When what it reads can have settled. */
Nanos judgement_lag_until(const Judgement *judgement);
/* When a wait for baselines that starts `now` is given up. */
Nanos judgement_give_up_at(const Judgement *judgement, Nanos now);
/* When its wait for baselines ends, unless a packet comes first; no later than `now` if it has them. That is `give_up`
 * at the latest, except where a command that is not safing waits to learn whether a packet comes at all. */
Nanos judgement_ready_from(const Judgement *judgement, Nanos now, Nanos give_up);
/* Takes the baselines; a later call takes them again. False if that ends the judgement, so that nothing may be sent. */
bool judgement_prepare(Judgement *judgement, Nanos now);
/* For safing that this has ended: it is WAITING again, and the preconditions that were false count as missing. */
void judgement_waive_preconditions(Judgement *judgement);
/* The baseline of a criterion's first input, once it is prepared. It lasts as long as the judgement. */
Reading judgement_baseline(const Judgement *judgement, size_t criterion);
/* For a guard: the raw value of that baseline once it has settled, or none; and the same from before a resume. */
Value judgement_settled_baseline(const Judgement *judgement, size_t criterion);
void judgement_restore_baseline(Judgement *judgement, size_t criterion, Value raw);
/* For a guard that has no evidence yet: sets its `was_in_force`. */
void judgement_note_was_in_force(Judgement *judgement);
/* For a guard: the same criteria with other values. Each comes into force as a new guard's would, and its old values
 * hold until then. Those must last until the next call has returned. */
void judgement_renew(Judgement *judgement, Criteria criteria, Nanos at);
/* Opens the window. `sequence` is the command's, if there is one. */
void judgement_open(Judgement *judgement, Nanos at, uint64_t sequence);
/* Its command was handed over when the window opened, but left only now. */
void judgement_note_departure(Judgement *judgement, Nanos at);
/* Whether it had a command that may have arrived, so that judgement_reopen can tell something new. */
bool judgement_can_reopen(const Judgement *judgement);
/* Opens another window on the same command and baselines. */
void judgement_reopen(Judgement *judgement, Nanos at);

/* Each may be called at any stage, and brings judgement_deadline forward if it decides something. */
void judgement_packet(Judgement *judgement, int link, CachedPacket *cached);
void judgement_loss(Judgement *judgement, int link, Nanos at);
/* The judge must have been told first. */
void judgement_stream(Judgement *judgement, int link, uint32_t id, StreamChange change, Nanos at);
/* Only the first delivery of an open judgement counts, and one that overrules it. `text` may be NULL. */
void judgement_delivered(Judgement *judgement, Delivery delivery, const char *text, Nanos at);

/* All that came before `now` has been fed. True if the judgement is over. */
bool judgement_advance(Judgement *judgement, Nanos now);
Nanos judgement_deadline(const Judgement *judgement);
/* The satellite stopped while this was its cleanup row, so it is `urgent` from then on. */
void judgement_hurry(Judgement *judgement, Nanos at);
/* Ends it as an `error`, unless it is over. */
void judgement_cut(Judgement *judgement, Nanos at, Reason why);

/* Whether the link's packets count for it. */
bool judgement_reads_link(const Judgement *judgement, int link);
/* Whether its command has gone out, and nothing is known of its delivery. */
bool judgement_awaits_delivery(const Judgement *judgement);
/* Whether every periodic packet that it judges has come in the window and, for a guard, it is in force. */
bool judgement_has_evidence(const Judgement *judgement);

/* For a judgement that is over. That of JUDGEMENT_PRESENT passes if its criteria are true, and fails if they are false.
 */
Verdict judgement_verdict(const Judgement *judgement);
/* Whether it is an `error` because a stream that it reads was unclear. */
bool judgement_is_unclear(const Judgement *judgement);
Delivery judgement_delivery(const Judgement *judgement);
/* Emits its findings, packets and series for the attempt of `result`, an EVENT_RESULT. It fills in what that says of
 * the verdict, adds its causes to `reason`, and leaves emitting it to the caller. */
void judgement_report(const Judgement *judgement, EventSink sink, Event *result, GString *reason);
/* Emits an EVENT_SAMPLE, like `sample`, for each baseline. False if one has no value. */
bool judgement_report_samples(const Judgement *judgement, EventSink sink, Event sample);
