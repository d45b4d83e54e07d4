/* What `satrun decode` prints: a row for each value, or statistics for each parameter. */
#pragma once

#include "dictionary/limits.h"

#include <stdio.h>

typedef struct {
    const Telemetry *telemetry;
    const Limits *limits; /* or NULL */
    size_t set;
    bool statistics;
    FILE *out;
} DecodedSetup;

typedef struct Decoded Decoded;

Decoded *decoded_new(DecodedSetup setup);
void decoded_free(Decoded *decoded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoded, decoded_free)

/* Takes the capture's packet number `index`. False if a plugin's conversion or the output fails. */
bool decoded_add(Decoded *decoded, uint64_t index, const Packet *packet, Bytes data, GError **error);
/* Prints what is left, and flushes it. */
bool decoded_finish(Decoded *decoded, GError **error);
