/* Statistics of every parameter over many packets. */
#pragma once

#include "dictionary/limits.h"

typedef struct Statistics Statistics;

/* It borrows its arguments. `limits` may be NULL. */
Statistics *statistics_new(const Telemetry *telemetry, const Limits *limits, size_t set);
void statistics_free(Statistics *statistics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Statistics, statistics_free)

/* False if a plugin's conversion failed. */
bool statistics_add(Statistics *statistics, const Packet *packet, Bytes data, GError **error);

typedef struct {
    uint64_t count;              /* of all values */
    Value least, greatest, mean; /* of those that are numbers, NaN aside; no value if there was none */
    uint64_t outside;            /* values beyond any bound, whatever the persistence */
} ParameterStatistics;

ParameterStatistics statistics_of(Statistics *statistics, const Parameter *parameter);
