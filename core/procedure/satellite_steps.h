/* One satellite's steps as it comes to them. Those that the plan does not hold are compiled here. */
#pragma once

#include "procedure/plan.h"

typedef struct SatelliteSteps SatelliteSteps;

/* A step lasts until at least so many others have been asked for. That of a guard, one that sets variables, one that
 * is unconfigured and one that was given its names last as long as the SatelliteSteps; with `keep_all`, each does. */
enum { STEPS_KEPT = 32 };

SatelliteSteps *steps_new(const Plan *plan, const Satellite *satellite, bool keep_all);
/* For the check at load: keeps all, and reports faults to `input`. */
SatelliteSteps *steps_new_for_check(const Plan *plan, const Satellite *satellite, Input *input);
void steps_free(SatelliteSteps *steps);

/* NULL unless plan_has_step. */
const Step *steps_get(SatelliteSteps *steps, int row);
/* The same with the present values of the variables in the names of its command and parameters. NULL after a fault,
 * too. */
const Step *steps_get_named(SatelliteSteps *steps, int row, const Evaluation *evaluation, GError **error);
/* From now on the row has this step, which is borrowed. */
void steps_replace(SatelliteSteps *steps, int row, const Step *step);
