/* The baselines of guards with a relative method, in a form that outlasts their process. */
#pragma once

#include "codec/value.h"

typedef struct {
    uint32_t key; /* stands for the guard, its criterion and that one's parameter */
    Value raw;    /* a finite number */
} SavedBaseline;

enum { MOST_SAVED_BASELINES = 16 };

typedef struct {
    int count;
    SavedBaseline items[MOST_SAVED_BASELINES];
} GuardBaselines;
