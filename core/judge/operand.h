/* The `value` and `tolerance` cells of a built-in method. */
#pragma once

#include "judge/criterion_compile.h"

/* Fills in the operands and the tolerance, and adds each `@parameter` to the inputs, which have room for three.
 * Adds what is wanted to a reason. False after a fault. */
bool operands_read(const CriterionScope *scope, const CriterionSpec *spec, Criterion *criterion, GString *wanted);
/* One of the command's arguments: an enum gives its label and its number. */
Operand operand_of_argument(const CriterionScope *scope, size_t argument);
