/* Finds a value that makes criteria true, or false. The judge's own methods say whether a candidate does. */
#pragma once

#include "dictionary/limits.h"
#include "judge/criterion.h"

typedef struct {
    const Criterion *criterion;
    Operand operands[2]; /* with their values filled in */
    bool truth;
} Goal;

typedef struct {
    const Parameter *parameter;
    const Goal *goals; /* each outweighs all that follow it */
    size_t goal_count;
    const Limit *limit; /* or NULL */
    bool limit_first;   /* it outweighs the goals; otherwise they outweigh it */
    Value present;      /* the baseline, which stays if nothing is better */
    Value resting;      /* the next best */
} ValueSearch;

/* A converted value that the parameter can hold, clear of the bounds where there is room. */
Value choice_make(const ValueSearch *choice);
/* Where a parameter rests if nothing else is known: amid its limits, or else at 0 or its first label. */
Value choice_resting(const Parameter *parameter, const Limit *limit);
