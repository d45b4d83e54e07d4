/* Satellites with a few rows of their own still have most steps in common. These tell which, without compiling. */
#pragma once

#include "procedure/step.h"

/* How something that was compiled for one satellite, without a fault, would come out for another. */
typedef enum {
    FIT_UNKNOWN, /* only compiling can tell */
    FIT_SOUND,   /* different, but again without a fault or a warning, on the same links and with the same hazards */
    FIT_SAME
} Fit;

/* Remembers what it has found out about one satellite, which is `other` below. */
typedef struct Fitting Fitting;

Fitting *fitting_new(const Satellite *other);
void fitting_free(Fitting *fitting);

/* For the criteria of one command, with those of `*`. Their rules must be bound. */
Fit criteria_fit(Fitting *fitting, Criteria criteria, const Satellite *first);
Fit step_fit(Fitting *fitting, const Step *step, const Instruction *instruction, const Satellite *first);
