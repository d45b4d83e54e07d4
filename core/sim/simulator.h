/* Puts a model of each satellite of a campaign behind front ends on real sockets. */
#pragma once

#include "sim/model.h"

typedef struct Simulator Simulator;

typedef struct {
    ModelSettings model;
    bool any_address;            /* otherwise all but loopback is refused */
    const GPtrArray *transforms; /* each PluginUse that commands may have passed through, in that order; or NULL */
} SimulatorSettings;

/* Opens every socket. NULL after faults, which go to `input` at the places of their links. Call clock_start first. */
Simulator *simulator_open(Input *input, const Campaign *campaign, const Scenario *scenario, SimulatorSettings settings);
void simulator_free(Simulator *simulator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Simulator, simulator_free)

/* From now on this signal ends simulator_run. */
void simulator_stop_on(Simulator *simulator, int signal);
/* Serves until such a signal comes, or until a plugin or a socket fails. */
bool simulator_run(Simulator *simulator, GError **error);
