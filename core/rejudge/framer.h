/* Tells whether corrected inputs would have sent the bytes that a run sent. */
#pragma once

#include "procedure/plan.h"

typedef struct Framer Framer;

/* For one satellite. `recorded` is the plan that the run had, or NULL if that can no longer be loaded. */
Framer *framer_new(const Plan *corrected, const Plan *recorded, const char *satellite);
void framer_free(Framer *framer);

bool framer_would_send(Framer *framer, const Event *intent);
