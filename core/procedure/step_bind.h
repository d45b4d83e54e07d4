/* A step with its values worked out. Runs, re-judging and the check at load all make it in this one way. */
#pragma once

#include "procedure/step.h"

/* It can be used again and again. */
typedef struct BoundStep BoundStep;

BoundStep *bound_step_new(void);
void bound_step_free(BoundStep *bound);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BoundStep, bound_step_free)

typedef struct {
    const Satellite *satellite;
    /* Gives variables, the clock, and the parameters that the step reads before it starts. */
    Datum (*read)(void *context, const Reference *reference);
    void *context;
    bool safing; /* a criterion with a fault is left out, so that the command can go */
} Binding;

/* The result has no `values`, and lasts until the next call. NULL after a fault. If `planned` is the same as in the
 * call before, so are the addresses of the step and its criteria. */
const Step *step_bind(BoundStep *bound, const Step *planned, const Binding *binding, GError **error);
