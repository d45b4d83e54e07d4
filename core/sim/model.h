/* One simulated satellite. It is pure: commands and times go in; packets come out. */
#pragma once

#include "sim/scenario.h"

typedef struct Model Model;

typedef struct {
    Nanos period;  /* between two packets of one kind */
    double speed;  /* how many seconds of the scenario pass in one */
    uint32_t seed; /* for noise and packet loss */
} ModelSettings;

#define MODEL_DEFAULTS ((ModelSettings){.period = 100 * NANOS_PER_MILLI, .speed = 1, .seed = 1})

/* Called from within model_advance and model_answer alone. */
typedef struct {
    void *context;
    void (*packet)(void *context, const Packet *packet, Bytes data);
    /* The satellite's front ends drop their connections, and take none for this long. */
    void (*hang_up)(void *context, Nanos outage);
    /* The satellite has rebooted, so its sequence counts start again. May be NULL. */
    void (*rebooted)(void *context);
} ModelPorts;

/* A command as it reached the front end. */
typedef struct {
    uint32_t id;
    Bytes data;
    uint64_t sequence;
    bool replied;     /* the protocol has a reply; without one, a refusal shows as the command's `never` events */
    const char *link; /* or NULL for any */
} Uplink;

/* The scenario must be complete, and outlive the model. */
Model *model_new(const Scenario *scenario, const Satellite *satellite, ModelSettings settings, ModelPorts ports,
                 Nanos now);
void model_free(Model *model);

/* From now on the equipment's commands also set off the user's rows, and those can change the equipment's parameters.
 * So a command to equipment may bring its users' deadlines forward. */
void model_attach(Model *user, Model *equipment);

/* Returns 0 if the command is accepted, otherwise the code of its refusal. It acts in a later model_advance. */
uint32_t model_command(Model *model, const Uplink *uplink, Nanos now);
/* What an instrument answers to a query, which may be NULL: the packet with its id, or no bytes. They last until the
 * next call. False while it is silent. */
bool model_answer(Model *model, const Uplink *query, Nanos now, Bytes *answer);
/* Whether it sends nothing now; and whether it is rebooting, and so takes nothing either. */
bool model_is_silent(const Model *model, Nanos now);
bool model_is_rebooting(const Model *model, Nanos now);
/* Does all that is due. Periods that were missed are not made up. */
void model_advance(Model *model, Nanos now);
/* When model_advance is next due. */
Nanos model_deadline(const Model *model);
