/* What the built-in methods mean. */
#pragma once

#include "judge/criterion.h"

/* Whether `now` satisfies the criterion. `operands` have their values filled in, and `baseline` has one if the
 * criterion is relative. */
bool method_holds(const Criterion *criterion, const Reading *now, const Reading *baseline, const Operand *operands);
/* Whether a `uint` that fails the criterion would satisfy it as a `counter`. */
bool method_holds_if_wrapped(const Criterion *criterion, const Reading *now, const Reading *baseline,
                             const Operand *operands);
