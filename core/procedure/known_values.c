#include "procedure/known_values.h"

KnownValues known_new(int count)
{
    KnownValues known = {g_new0(KnownValue, count + 1), count};
    for (int slot = 0; slot < count; slot++)
        known.slots[slot].knowledge = KNOWN_MAYBE_UNSET;
    return known;
}

void known_clear(KnownValues *known)
{
    g_free(known->slots);
    *known = (KnownValues){0};
}

static bool is_same(Datum one, Datum other)
{
    if (one.value.kind != other.value.kind || g_strcmp0(one.text, other.text) != 0)
        return false;
    /* A file can be long. */
    return one.value.kind == VALUE_BYTES
               ? one.value.bytes.data == other.value.bytes.data && one.value.bytes.size == other.value.bytes.size
               : value_same(one.value, other.value);
}

bool known_join_value(KnownValue *known, KnownValue other)
{
    Knowledge before = known->knowledge;
    known->source = known->source ? known->source : other.source;
    known->guard = known->guard ? known->guard : other.guard;
    known->knowledge = MAX(before, other.knowledge);
    if (known->knowledge == KNOWN_VALUE && !is_same(known->datum, other.datum))
        known->knowledge = KNOWN_SET;
    return known->knowledge != before;
}

bool known_join(KnownValues *known, const KnownValues *other)
{
    if (!other->slots)
        return false;
    if (!known->slots) {
        *known = (KnownValues){g_memdup2(other->slots, (other->count + 1) * sizeof(KnownValue)), other->count};
        return true;
    }
    bool changed = false;
    for (int slot = 0; slot < known->count; slot++)
        changed |= known_join_value(&known->slots[slot], other->slots[slot]);
    return changed;
}

bool known_equal(const KnownValues *one, const KnownValues *other)
{
    for (int slot = 0; slot < MIN(one->count, other->count); slot++) {
        const KnownValue *a = &one->slots[slot], *b = &other->slots[slot];
        if (a->knowledge != b->knowledge || (a->knowledge == KNOWN_VALUE && !is_same(a->datum, b->datum)))
            return false;
    }
    return one->count == other->count;
}
