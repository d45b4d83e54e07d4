/* What the dictionaries alone say about how a satellite behaves: each command makes its own criteria come true. */
#pragma once

#include "campaign/campaign.h"
#include "judge/criterion.h"
#include "sim/state.h"

typedef struct {
    const Telemetry *telemetry;
    const Commands *commands;
    const Limits *limits;
    Criteria *criteria; /* by the command's number, with those of `*` */
    /* Within limits; the first command that sets a parameter has something to change; `before` criteria hold. */
    State *initial;
} Behaviour;

/* It lives as long as the Input, which gets the faults of criteria. */
const Behaviour *behaviour_new(Input *input, Host *host, const Satellite *satellite);

/* A command, as it runs on board. */
typedef struct {
    const Command *command; /* NULL if the dictionary does not know it */
    uint32_t id;
    Bytes data;
    uint64_t sequence;
} Received;

/* Where and when it runs. */
typedef struct {
    State *state;
    Nanos now;
    GRand *random;
    GByteArray *packet;
    const GPtrArray *excluded; /* each Parameter that is to be left alone */
    /* Sends what `packet` holds. */
    void (*send)(void *context, const Packet *kind);
    void *context;
} Environment;

/* Gives the command its effects, and sends the packets that its event and `once` criteria wait for. */
void behaviour_execute(const Behaviour *behaviour, const Received *received, const Environment *environment);
/* Sends the event packets that the command's `never` criteria warn of. */
void behaviour_reject(const Behaviour *behaviour, const Received *received, const Environment *environment);

/* One of a criterion's operands, with the value that it has at present. `received` may be NULL. */
Operand behaviour_operand(const Criterion *criterion, size_t index, const Received *received,
                          const Environment *environment);
