/* How a campaign's satellites behave: their behaviours, and the actions that scenario files and options add. */
#pragma once

#include "sim/behaviour.h"

typedef enum {
    /* On a parameter. */
    SCENARIO_SET,
    SCENARIO_ADD,
    SCENARIO_RAMP,
    SCENARIO_HOLD,
    SCENARIO_CLOCK,
    SCENARIO_NOISE,
    /* On a packet. */
    SCENARIO_EMIT,
    SCENARIO_PERIOD,
    /* On the satellite. */
    SCENARIO_SILENCE,
    SCENARIO_LOSS,
    SCENARIO_REBOOT,
    SCENARIO_DISCONNECT,
    /* On the command that triggers it. */
    SCENARIO_IGNORE,
    SCENARIO_REFUSE,
    SCENARIO_DELAY,
    SCENARIO_ACTION_KINDS
} ScenarioActionKind;

typedef enum { ON_START, ON_COMMAND, ON_ANY_COMMAND, ON_BYTES } ScenarioTrigger;

/* One thing that happens, at the start or after a command. */
typedef struct {
    const Scope *scope;
    ScenarioTrigger trigger;
    const Command *command; /* ON_COMMAND */
    uint32_t id;            /* ON_BYTES: a command of this id whose data starts with `data` */
    Bytes data;
    int64_t nth; /* only the nth such command, from 1; 0 for each */
    Nanos delay, duration;

    ScenarioActionKind kind;
    const Parameter *parameter;
    const Packet *packet;
    const Criterion *target; /* SCENARIO_SET, SCENARIO_ADD and SCENARIO_RAMP: its operand is the row's `value` */
    double amount;           /* the `value` of the other actions */
} ScenarioAction;

/* For all satellites that have the same dictionaries. */
typedef struct {
    const Behaviour *behaviour;
    GArray *actions;
} GroupScenario;

/* It lives as long as the Input, which gets all faults. */
typedef struct Scenario Scenario;

/* The campaign must have loaded without faults. Reads the scenario file that stands beside it, if there is one:
 * NAME.sim.csv for NAME.yaml. */
Scenario *scenario_new(Input *input, const Campaign *campaign);
/* Adds a file's rows, which act after those that are there already. */
void scenario_load(Scenario *scenario, const char *path);
/* Adds SCENARIO_IGNORE or SCENARIO_REFUSE for `[SATELLITE:]COMMAND`, or SCENARIO_DELAY for
 * `[SATELLITE:]COMMAND=SECONDS`. */
void scenario_add_option(Scenario *scenario, ScenarioActionKind kind, const char *text);

const GroupScenario *scenario_for(const Scenario *scenario, const Satellite *satellite);

/* A row with a blank `satellite` is not for equipment. */
static inline bool scenario_action_is_for(const ScenarioAction *action, const Satellite *satellite)
{
    return action->scope ? scope_includes(action->scope, satellite->id) : !satellite->is_equipment;
}
