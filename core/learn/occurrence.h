/* What a command did to a packet that has no baseline: an event, or one that starts with the command. */
#pragma once

#include "learn/change.h"

/* The first packet after the command that is like none before it, or NULL. */
const CachedPacket *occurrence_find(const PacketHistory *history, const Telemetry *telemetry);

/* Whether a parameter tells one such packet from another, as an event's code does and a time stamp does not. */
bool occurrence_is_told_by(const Parameter *parameter, const Telemetry *telemetry);
