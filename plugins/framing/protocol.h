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
/* From the options of a link or a layer, whose `protocol` is one, or names one in the plugin's options. */
SatrunStatus protocol_of_link(const SatrunHost *host, const SatrunOption *options, Protocol *protocol);
/* The option `satellite`, which only a recording may leave out where frames have that field. */
SatrunStatus protocol_read_identity(const SatrunHost *host, const Protocol *protocol, const SatrunOption *options,
                                    uint32_t role, uint64_t *identity);

#define PROTOCOL_USAGE \
    "protocol: byte_order and lists of fields, or the name of such a mapping in the plugin's options\n" \
    "satellite: its number in the frames, if they have one"
