/* Reads a protocol from the user's YAML. */
#pragma once

#include "layout.h"

enum { FIRST_KIND = SATRUN_TELEMETRY, LAST_KIND = SATRUN_REPLY };

/* By kind of message: "telemetry", "command", "reply". */
extern const char *const KIND_NAMES[LAST_KIND + 1];

typedef struct {
    Layout layouts[LAST_KIND + 1]; /* by kind of message */
} Protocol;

SatrunStatus protocol_read(const SatrunHost *host, const SatrunOption *definition, Protocol *protocol);
