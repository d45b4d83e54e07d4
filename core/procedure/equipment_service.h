/* A piece of equipment's side of equipment_message.h: it sends its users' commands, and passes on to them what its
 * links bring. It is pure. */
#pragma once

#include "judge/judge.h"
#include "procedure/runner.h"

typedef struct EquipmentService EquipmentService;

/* It borrows both. */
EquipmentService *equipment_service_new(const RunnerSetup *setup, const Judge *judge);
void equipment_service_free(EquipmentService *service);

/* From a user, by its index in the campaign. */
void equipment_service_message(EquipmentService *service, size_t peer, const EquipmentMessage *message, Nanos now);
/* From the links: MESSAGE_LOSS up to MESSAGE_UNREACHABLE. */
void equipment_service_news(EquipmentService *service, const EquipmentMessage *news);
void equipment_service_packet(EquipmentService *service, const CachedPacket *cached);

/* Only this sends. Returns when it is due again, unless one of the calls above comes first. */
Nanos equipment_service_advance(EquipmentService *service, Nanos now);
/* From within RunnerSender.frame: whether the command is its user's cleanup. */
bool equipment_service_sends_safing(const EquipmentService *service);
