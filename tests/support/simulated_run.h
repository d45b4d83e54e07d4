/* A whole run in virtual time: the product's runners and coordinator against the simulator's models, with a queue of
 * timed packets in place of sockets. Hours take a fraction of a second, and the same setup gives the same result. */
#pragma once

#include "procedure/runner.h"
#include "sim/model.h"
#include "support/virtual_ground.h"

typedef struct {
    const char *campaign, *procedure;
    const char *scenario; /* or NULL */
    ModelSettings model;  /* MODEL_DEFAULTS if its period is 0 */
    RunnerPolicy policy;
    Nanos latency;    /* of each packet, command and reply */
    EventSink events; /* optional */
} SimulatedRunSetup;

typedef struct {
    int satellite;
    const char *step, *command, *reason; /* "" where there is none */
    Verdict verdict;
    Nanos at; /* since the start */
} Outcome;

typedef struct SimulatedRun SimulatedRun;

/* NULL, after printing the faults, if the input is refused. */
SimulatedRun *simulated_run_new(const SimulatedRunSetup *setup);
void simulated_run_free(SimulatedRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimulatedRun, simulated_run_free)

/* Goes on until every satellite has finished, which gives true, or until this long after the start. */
bool simulated_run_run(SimulatedRun *run, Nanos until);

/* For killing workers, and for giving orders. */
VirtualGround *simulated_run_ground(const SimulatedRun *run);
/* The time since the start. */
Nanos simulated_run_elapsed(const SimulatedRun *run);
/* Each Outcome so far, in order. */
const GArray *simulated_run_outcomes(const SimulatedRun *run);
/* A satellite's first outcome of that step, which it must have. */
Outcome simulated_run_outcome(const SimulatedRun *run, int satellite, const char *step);
/* These two are lists with spaces between, which last as long as the simulated run: a satellite's verdicts, and the
 * commands that left for it ("?" for one that the dictionary lacks). */
const char *simulated_run_verdicts(const SimulatedRun *run, int satellite);
const char *simulated_run_sent(const SimulatedRun *run, int satellite);
/* How many alarms rose; warnings do not count. */
size_t simulated_run_alarms(const SimulatedRun *run, int satellite);
