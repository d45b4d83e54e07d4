/* Decides whose turn it is on a piece of equipment, and when a `together` command may go out. It is pure.
 * A `user` is an index into the equipment's users. */
#pragma once

#include "procedure/equipment_message.h"
#include "procedure/plan.h"

typedef struct EquipmentTurns EquipmentTurns;

typedef struct {
    void *context;
    void (*tell)(void *context, size_t user, const EquipmentMessage *message);
    /* Each of these has given its command, and nobody else is awaited. `objector` is NULL if it may go out. */
    void (*joined)(void *context, const size_t *users, size_t count, const Satellite *objector);
    /* It is about to lose its turn. */
    void (*revoke)(void *context, size_t user);
} EquipmentTurnEvents;

EquipmentTurns *equipment_turns_new(const Plan *plan, const Satellite *equipment, EquipmentTurnEvents events);
void equipment_turns_free(EquipmentTurns *turns);

/* Takes each of a user's messages but its command. */
void equipment_turns_message(EquipmentTurns *turns, size_t user, const EquipmentMessage *message, Nanos now);

typedef enum { COMMAND_OUT_OF_TURN, COMMAND_GOES_ALONE, COMMAND_AWAITS_OTHERS } CommandTurn;
CommandTurn equipment_turns_command(EquipmentTurns *turns, size_t user);
/* The user's command is no longer on its way. */
void equipment_turns_delivered(EquipmentTurns *turns, size_t user);

/* Only this calls the events. Returns when it is due again, unless one of the calls above comes first. */
Nanos equipment_turns_advance(EquipmentTurns *turns, Nanos now);
