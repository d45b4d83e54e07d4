/* Statistics of every parameter over many packets. */
#pragma once

#include "dictionary/limits.h"

typedef struct Tally Tally;

/* It borrows its arguments. `limits` may be NULL. */
Tally *tally_new(const Telemetry *telemetry, const Limits *limits, size_t set);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/* False if a plugin's conversion failed. */
bool tally_add(Tally *tally, const Packet *packet, Bytes data, GError **error);

typedef struct {
    uint64_t count;              /* of all values */
    Value least, greatest, mean; /* of those that are numbers, NaN aside; no value if there was none */
    uint64_t outside;            /* values beyond any bound, whatever the persistence */
} Statistics;

Statistics tally_statistics(Tally *tally, const Parameter *parameter);
