/* How a campaign's satellites behave: their behaviours, and the cues that scenario files and options add. */
#pragma once

#include "sim/behaviour.h"

typedef enum {
    /* On a parameter. */
    CUE_SET,
    CUE_ADD,
    CUE_RAMP,
    CUE_HOLD,
    CUE_CLOCK,
    CUE_NOISE,
    /* On a packet. */
    CUE_EMIT,
    CUE_PERIOD,
    /* On the satellite. */
    CUE_SILENCE,
    CUE_LOSS,
    CUE_REBOOT,
    CUE_DISCONNECT,
    /* On the command that triggers it. */
    CUE_IGNORE,
    CUE_REFUSE,
    CUE_DELAY,
    CUE_ACTIONS
} CueAction;

typedef enum { ON_START, ON_COMMAND, ON_ANY_COMMAND, ON_BYTES } CueTrigger;

/* One thing that happens, at the start or after a command. */
typedef struct {
    const Scope *scope;
    CueTrigger trigger;
    const Command *command; /* ON_COMMAND */
    uint32_t id;            /* ON_BYTES: a command of this id whose data starts with `data` */
    Bytes data;
    int64_t nth; /* only the nth such command, from 1; 0 for each */
    Nanos delay, duration;

    CueAction action;
    const Parameter *parameter;
    const Packet *packet;
    const Criterion *goal; /* CUE_SET, CUE_ADD and CUE_RAMP: its operand is the row's `value` */
    double amount;         /* the `value` of the other actions */
} Cue;

/* For all satellites that have the same dictionaries. */
typedef struct {
    const Behaviour *behaviour;
    GArray *cues;
} Script;

/* It lives as long as the Input, which gets all faults. */
typedef struct Scenario Scenario;

/* The campaign must have loaded without faults. Reads the scenario file that stands beside it, if there is one:
 * NAME.sim.csv for NAME.yaml. */
Scenario *scenario_new(Input *input, const Campaign *campaign);
/* Adds a file's rows, which act after those that are there already. */
void scenario_load(Scenario *scenario, const char *path);
/* Adds CUE_IGNORE or CUE_REFUSE for `[SATELLITE:]COMMAND`, or CUE_DELAY for `[SATELLITE:]COMMAND=SECONDS`. */
void scenario_mistreat(Scenario *scenario, CueAction action, const char *text);

const Script *scenario_script(const Scenario *scenario, const Satellite *satellite);
