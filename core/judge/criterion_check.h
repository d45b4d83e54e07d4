/* Finds criteria that cannot do their job, whatever the satellite does. */
#pragma once

#include "judge/criterion_compile.h"

/* Refuses one whose `when` does not suit its step, its method or its packet. */
bool criterion_check_timing(const CriterionScope *scope, const Criterion *criterion);
/* Refuses a built-in one that can never be true, and warns of one that can never be false. */
bool criterion_check_reach(const CriterionScope *scope, const Criterion *criterion);
/* Refuses a rule whose setting compares with a label that none of its inputs and arguments can have. */
void criterion_check_labels(const CriterionScope *scope, const Criterion *criterion);
