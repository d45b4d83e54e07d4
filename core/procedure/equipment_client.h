/* A satellite's side of equipment_message.h: it sends on borrowed links, and asks for turns. It is pure. */
#pragma once

#include "procedure/runner.h"

typedef enum { TURN_NONE, TURN_ASKED, TURN_PASSED, TURN_GRANTED, TURN_READY, TURN_MAY_SEND } TurnStage;

/* A satellite has one step at a time, and so at most one turn. */
typedef struct {
    TurnStage stage;
    const EquipmentUse *use;
    uint64_t request;
    TurnNeed need;
    bool with_others; /* `together`, outside cleanup */
    Nanos urgent_since;
    const char *other;       /* with TURN_PASSED: a satellite that is still to come */
    const char *left_values; /* from MESSAGE_VALUES, or NULL */
} Turn;

typedef struct {
    const Satellite *satellite;
    EquipmentPost post;
    RunnerSender sender; /* for its borrowed links */
    Turn turn;
    GString *position; /* the newest; NULL if no equipment needs it */
    uint64_t numbers;

    /* The command that was last framed. */
    GByteArray *data;
    uint8_t *hidden; /* for the record, if that holds a secret */
    int link;
    uint32_t id;
    uint64_t number;
    bool safing;              /* the runner's to set */
    Nanos handed_at, left_at; /* the second is NANOS_NEVER while it is on its way to the equipment's link */
} EquipmentClient;

EquipmentClient *equipment_client_new(const RunnerSetup *setup);
void equipment_client_free(EquipmentClient *client);

/* For each of the satellite's positions, once that is in the journal. */
void equipment_client_position(EquipmentClient *client, const char *position);

/* Asks for the turn on a borrowed link's equipment. If that has been done, it only raises the need. */
void equipment_client_want(EquipmentClient *client, int link, TurnNeed need, bool together, Nanos now);
void equipment_client_ready(EquipmentClient *client);
/* Holds a `together` command back for all. It takes NULL. */
void equipment_client_object(EquipmentClient *client);
/* Gives up the turn that is held or wanted, if there is one. It takes NULL. */
void equipment_client_release(EquipmentClient *client);

/* Takes each message from the equipment. It dates a packet back that came before the command had left. */
void equipment_client_message(EquipmentClient *client, const EquipmentUse *use, EquipmentMessage *message);

static inline bool equipment_client_awaits_departure(const EquipmentClient *client)
{
    return client->left_at == NANOS_NEVER;
}
