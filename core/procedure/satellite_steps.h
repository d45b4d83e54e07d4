/* One satellite's steps as it comes to them. Those that the plan does not hold are compiled here. */
#pragma once

#include "procedure/plan.h"

typedef struct SatelliteSteps SatelliteSteps;

/* A step lasts until at least so many others have been asked for. That of a guard, and one that is unconfigured, last
 * as long as the SatelliteSteps; with `keep_all`, each does. */
enum { STEPS_KEPT = 32 };

SatelliteSteps *steps_new(const Plan *plan, const Satellite *satellite, bool keep_all);
void steps_free(SatelliteSteps *steps);

/* NULL unless plan_has_step. */
const Step *steps_get(SatelliteSteps *steps, int row);
/* From now on the row has this step, which is borrowed. */
void steps_replace(SatelliteSteps *steps, int row, const Step *step);
