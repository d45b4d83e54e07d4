/* A trial's insides, shared by the files that prepare, decide and word it. */
#pragma once

#include "judge/probe.h"
#include "judge/trial.h"

typedef enum { STAGE_WAITING, STAGE_OPEN, STAGE_OVER } Stage;

struct Trial {
    Judge *judge;
    TrialSetup setup;
    Stage stage;
    bool was_opened, reopened;
    Nanos sent, opened, closes, ended;
    Nanos heard; /* when any packet last came in the window */
    Nanos lost;  /* when telemetry was last lost in it, or NOT_HEARD */

    /* What the criteria say. A decision stands, though a command's trial still waits for its delivery. */
    bool decided, by_packet;
    Nanos decided_at;
    Nanos interval; /* the deciding packet's, or -1 */
    Verdict verdict;
    const char *cause; /* what the criteria alone do not tell, or NULL */
    char *cut;         /* why it was ended from outside */

    Delivery delivery;
    bool delivery_known;
    Nanos delivered_at;
    char *reply;

    size_t count;
    Probe probes[];
};

static inline bool trial_was_delivered(const Trial *trial)
{
    return trial->delivery == DELIVERY_SENT || trial->delivery == DELIVERY_ACCEPTED;
}

static inline bool trial_had_loss(const Trial *trial)
{
    return trial->was_opened && trial->lost != NOT_HEARD;
}

/* How a criterion stands at `at`, as its `when` sees it. */
Truth trial_standing(const Trial *trial, const Probe *probe, Nanos at);
/* The first decision stands. */
void trial_decide(Trial *trial, Verdict verdict, Nanos at, const char *cause);
/* Applies each criterion's `when` to the probes that are fresh. */
void trial_apply_whens(Trial *trial);
/* Decides what can be decided before the window closes. */
void trial_decide_early(Trial *trial, Nanos at);
void trial_decide_at_close(Trial *trial);
/* Takes one probe's baseline, and judges that. */
void trial_start_probe(Trial *trial, Probe *probe, Nanos now);
