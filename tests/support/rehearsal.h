/* A whole run in virtual time: the product's runners and coordinator against the simulator's models, with a queue of
 * timed packets in place of sockets. Hours take a fraction of a second, and the same setup gives the same result. */
#pragma once

#include "procedure/runner.h"
#include "sim/model.h"

typedef struct {
    const char *campaign, *procedure;
    const char *scenario; /* or NULL */
    ModelSettings model;  /* MODEL_DEFAULTS if its period is 0 */
    RunnerPolicy policy;
    Nanos latency;    /* of each packet, command and reply */
    EventSink events; /* optional */
} RehearsalSetup;

typedef struct {
    int satellite;
    const char *step, *command, *reason; /* "" where there is none */
    Verdict verdict;
    Nanos at; /* since the start */
} Outcome;

typedef struct Rehearsal Rehearsal;

/* NULL, after printing the faults, if the input is refused. */
Rehearsal *rehearsal_new(const RehearsalSetup *setup);
void rehearsal_free(Rehearsal *rehearsal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rehearsal, rehearsal_free)

/* Goes on until every satellite has finished, which gives true, or until this long after the start. */
bool rehearsal_run(Rehearsal *rehearsal, Nanos until);

/* The time since the start. */
Nanos rehearsal_elapsed(const Rehearsal *rehearsal);
/* Each Outcome so far, in order. */
const GArray *rehearsal_outcomes(const Rehearsal *rehearsal);
/* A satellite's first outcome of that step, or NULL. */
const Outcome *rehearsal_find(const Rehearsal *rehearsal, int satellite, const char *step);
/* These two are lists with spaces between, which last as long as the rehearsal: a satellite's verdicts, and the
 * commands that left for it ("?" for one that the dictionary lacks). */
const char *rehearsal_verdicts(const Rehearsal *rehearsal, int satellite);
const char *rehearsal_sent(const Rehearsal *rehearsal, int satellite);
/* How many alarms rose; warnings do not count. */
size_t rehearsal_alarms(const Rehearsal *rehearsal, int satellite);
