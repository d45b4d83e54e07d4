/* Numbers and texts, as one text that a variable event can hold. It has a space before and after each value. */
#pragma once

#include "expression/datum.h"

/* For a set that would be too long, or that would hold bytes or no value. */
#define VALUE_SET_ANY " * "

static inline GString *value_set_new(void)
{
    return g_string_new(" ");
}

void value_set_add(GString *set, Datum datum);
void value_set_join(GString *set, const char *other);
bool value_set_has_several(const char *set);
/* Gives the value at `*next`, which starts as the set, and moves on. Any value is given as none. False at the end. */
bool value_set_next(const char **next, Scratch *scratch, Datum *datum);
