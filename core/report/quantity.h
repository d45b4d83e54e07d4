/* The numbers that may be compared between satellites and between runs. */
#pragma once

#include "codec/basics.h"

/* A parameter, or its change in a step. */
typedef struct {
    char *name, *unit;
    bool free_running;  /* it looks like a clock or a count, and on each satellite it only ever rose */
    bool bounded;       /* something shows that it is neither */
    GHashTable *latest; /* by satellite */
} Quantity;

typedef GHashTable Quantities;

Quantities *quantities_new(void);
/* Notes a satellite's next value. `capped` says that a criterion sets it an upper bound. NULL if it is no number. */
const Quantity *quantities_take(Quantities *quantities, int satellite, const char *name, const char *unit, double value,
                                bool capped);
