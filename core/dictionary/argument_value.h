/* One argument's value: from what was typed or computed to a raw value that its field accepts. */
#pragma once

#include "dictionary/arguments.h"

/* Where the results go. `failure` is set if a plugin's crash leaves the raw value unknown, and that must not refuse
 * the run. */
typedef struct {
    Value *value, *raw;
    const char **failure;
} ArgumentValue;

/* Reads a literal, or an expression that needs no name. Any other it gives in `expression`. False after a fault. */
bool argument_read_value(const Argument *argument, Cell cell, bool quoted, const ExpressionNames *names,
                         ArgumentValue out, const Expression **expression);
/* The same for `min` and `max`. An enum's bound is a number. */
bool argument_read_bound(const Argument *argument, Cell cell, Value *bound);
bool argument_check_range(const Argument *argument, Value value, GError **error);
/* Takes the raw value nearest to a computed one. While `loading`, a plugin runs in a child. */
bool argument_take_datum(const Argument *argument, Datum datum, bool loading, Scratch *scratch, ArgumentValue out,
                         GError **error);
