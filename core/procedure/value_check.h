/* Follows one satellite's variables through its procedure at load, with the values that are known by then. */
#pragma once

#include "procedure/plan.h"

typedef struct {
    Input *input;
    const Plan *plan;
    const Satellite *satellite;
    size_t allowance;        /* of rows to follow, beyond which a loop's rounds are taken together */
    bool inputs_may_be_open; /* a missing input of the top file is only a warning */
    /* For each step that has been worked out, or has been given its names. Its hazards are all that it may have. */
    void (*note_step)(void *context, const Step *step, const Instruction *instruction, bool in_cleanup);
    void *context;
} ValueCheckSetup;

/* Reports each variable that may be read without a value, and each fault that the known values show. */
void value_check(const ValueCheckSetup *setup);
