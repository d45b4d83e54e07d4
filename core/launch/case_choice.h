/* Which cases each satellite runs, after --case and --failed. */
#pragma once

#include "launch/options.h"
#include "procedure/plan.h"

/* Turns `failed` into `only` and `repeats`. Fails if nothing is left to repeat. */
bool case_choice_from_failures(LaunchOptions *options, Record *earlier, GError **error);
/* SupervisorSetup.cases, or NULL if all run. An unknown name is a fault of the input. */
GPtrArray *case_choice_sets(const LaunchOptions *options, const Plan *plan, Input *input);
