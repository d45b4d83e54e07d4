/* What commands.c and hazards.c share. */
#pragma once

#include "dictionary/commands.h"

/* Where that id starts in `by_id`. */
size_t commands_find_id(const Commands *commands, uint32_t id);
/* Such as a function code that the dictionary gives as an argument with only one value. */
bool argument_is_fixed_number(const Argument *argument);
/* How many of the command's bits are fixed, if `data` has all of them right; otherwise -1. */
int64_t command_spelt_bits(const Commands *commands, const Command *command, Bytes data);
/* Whether its data can have so many bytes. */
bool command_has_size(const Command *command, size_t size);
