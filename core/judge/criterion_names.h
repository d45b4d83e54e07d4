/* What $name and @name mean in a criterion's cells. */
#pragma once

#include "judge/criterion_compile.h"

typedef struct {
    const CriterionScope *scope;
    Criterion *criterion; /* each parameter that is found joins its inputs */
} CriterionNames;

/* Room for the inputs that these cells can name. */
const Parameter **criterion_inputs_new(Input *input, const CriterionSpec *spec);
/* The result borrows `names`. */
ExpressionNames criterion_names(CriterionNames *names);
