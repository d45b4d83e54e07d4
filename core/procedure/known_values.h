/* What the check at load knows of the variables at one place in a procedure. */
#pragma once

#include "procedure/step.h"

/* Where two ways meet, the greater holds. */
typedef enum { KNOWN_VALUE, KNOWN_SET, KNOWN_MAYBE_UNSET } Knowledge;

typedef struct {
    Knowledge knowledge;
    Datum datum;             /* with KNOWN_VALUE */
    const Parameter *source; /* that it may be a copy of, or NULL */
    const Step *guard;       /* in a guard's slot: a form of it that may be in force, or NULL */
} KnownValue;

/* All zeros is a place that no way leads to. */
typedef struct {
    KnownValue *slots;
    int count;
} KnownValues;

/* None has a value. */
KnownValues known_new(int count);
void known_clear(KnownValues *known);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KnownValues, known_clear)

/* Adds another way that leads here. True if that changed anything. */
bool known_join(KnownValues *known, const KnownValues *other);
bool known_equal(const KnownValues *one, const KnownValues *other);
bool known_join_value(KnownValue *known, KnownValue other);
