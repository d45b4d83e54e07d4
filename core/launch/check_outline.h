/* `satrun check --json`: what can be chosen for a run, and what it would ask. */
#pragma once

#include "procedure/plan.h"

void check_outline_print(Input *input, const Plan *plan);
