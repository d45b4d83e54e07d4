/* An index of packet and parameter names. A satellite's index holds what it adds to that of the blank rows. */
#pragma once

#include "input/input.h"

typedef struct Names Names;

typedef struct {
    uint32_t packet, parameter;
} Slot;

/* It lives as long as the Input, and borrows the names. `base` may be NULL. */
Names *names_new(Input *input, const Names *base);
/* The base, if this index adds nothing to it. */
const Names *names_simplest(const Names *names);

void names_add_packet(Names *names, const char *name, uint32_t index);
bool names_find_packet(const Names *names, const char *name, uint32_t *index);

/* If its packet has that name already, it adds nothing, sets slot->parameter to that one, and returns false. */
bool names_add_parameter(Names *names, const char *name, Slot *slot);
bool names_find_in_packet(const Names *names, const char *name, uint32_t packet, uint32_t *parameter);
/* How many packets have a parameter of that name. If any do, `slot` is one of them. */
size_t names_find_parameter(const Names *names, const char *name, Slot *slot);

/* "volts" for "psu.volts" and the alias "psu". NULL if the name does not start so. */
static inline const char *name_after_alias(const char *name, const char *alias)
{
    size_t length = strlen(alias);
    return strncmp(name, alias, length) == 0 && name[length] == '.' ? name + length + 1 : NULL;
}
