/* What equipment has passed on to a satellite, in that satellite's traffic file. With it, the satellite can be judged
 * again from its own file alone. It stands there as datagrams that no network has: from 0.0.0.0:0 to 0.0.0.0:1. */
#pragma once

#include "campaign/campaign.h"
#include "capture/capture.h"
#include "procedure/equipment_message.h"

/* Keeps what a verdict can rest on, and passes over other messages. */
void equipment_capture_write(CaptureWriter *writer, const Satellite *satellite, const Satellite *equipment,
                             const EquipmentMessage *message);

/* The indexes are those of the run's record. The message is a MESSAGE_PACKET, a MESSAGE_LOSS or a MESSAGE_STREAM. */
typedef struct {
    size_t satellite, equipment;
    EquipmentMessage message;
} CapturedMessage;

/* False for any other item. */
bool equipment_capture_read(const CaptureItem *item, CapturedMessage *captured);
