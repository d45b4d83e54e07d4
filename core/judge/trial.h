/* Judges one step by the verdict rules. Packets and times are handed to it.
 *
 * A trial waits for trial_lag_until and then for trial_is_ready, takes its baselines in trial_prepare, and opens its
 * window. It is then fed until trial_advance says that it is over. */
#pragma once

#include "judge/criterion.h"
#include "judge/judge.h"

/* In the reason of a trial that had a hole in its evidence, before the link's name. */
#define TRIAL_LOSS_WORDS "Telemetry was lost on "

typedef struct Trial Trial;

typedef struct {
    TrialKind kind;
    Criteria criteria;
    int link;       /* that carries the command */
    int judge_link; /* whose telemetry counts */
    Nanos timeout;  /* not for a guard, which has no end */
    bool safing;    /* the command goes out even without its baselines */
} TrialSetup;

Trial *trial_new(Judge *judge, const TrialSetup *setup);
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

/* When what it reads can have settled. */
Nanos trial_lag_until(const Trial *trial);
/* Whether it has every baseline that it waits for. */
bool trial_is_ready(const Trial *trial, Nanos now);
/* Takes the baselines; a later call takes them again. False if that ends the trial, so that nothing may be sent. */
bool trial_prepare(Trial *trial, Nanos now);
/* Opens the window. `sequence` is the command's, if there is one. */
void trial_open(Trial *trial, Nanos at, uint64_t sequence);
/* Whether it had a command that may have arrived, so that trial_reopen can tell something new. */
bool trial_can_reopen(const Trial *trial);
/* Opens another window on the same command and baselines. */
void trial_reopen(Trial *trial, Nanos at);

/* Each may be called at any stage, and brings trial_deadline forward if it decides something. */
void trial_packet(Trial *trial, int link, Snapshot *snapshot);
void trial_loss(Trial *trial, int link, Nanos at);
/* Only the first delivery of an open trial counts. `text` may be NULL. */
void trial_delivered(Trial *trial, Delivery delivery, const char *text, Nanos at);

/* All that came before `now` has been fed. True if the trial is over. */
bool trial_advance(Trial *trial, Nanos now);
Nanos trial_deadline(const Trial *trial);
/* Ends it as an `error`, unless it is over. */
void trial_cut(Trial *trial, Nanos at, const char *why);

/* Whether its command has gone out, and nothing is known of its delivery. */
bool trial_awaits_delivery(const Trial *trial);
/* Whether every periodic packet that it judges has come in the window. */
bool trial_has_evidence(const Trial *trial);

/* For a trial that is over. That of TRIAL_PRESENT passes if its criteria are true, and fails if they are false. */
Verdict trial_verdict(const Trial *trial);
Delivery trial_delivery(const Trial *trial);
/* Emits its findings, packets and series, with the satellite and attempt of `result`. It fills in that event's verdict,
 * delivery, reply, times and reason, which it appends to `reason`, and leaves emitting it to the caller. */
void trial_report(const Trial *trial, EventSink sink, Event *result, GString *reason);
/* Emits an EVENT_SAMPLE, with the step's fields of `step`, for each baseline. False if one has no value. */
bool trial_report_samples(const Trial *trial, EventSink sink, Event step);
