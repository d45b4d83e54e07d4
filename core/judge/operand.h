/* The cells of a criterion with a built-in method. */
#pragma once

#include "judge/criterion_compile.h"

/* Reads `parameter`: a parameter's name, or an expression. False after a fault. */
bool subject_read(const CriterionScope *scope, Criterion *criterion);
/* The same for a parameter that is known already. The inputs must have room for it. */
void subject_set_parameter(const CriterionScope *scope, Criterion *criterion, const Parameter *parameter);
/* Reads `value` and `tolerance` once the subject is known, and puts in the arguments that are. False after a fault. */
bool operands_read(const CriterionScope *scope, Criterion *criterion);
