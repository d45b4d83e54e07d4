/* The order in which a report lists the steps. */
#pragma once

#include "report/run_summary.h"

/* Takes StepSummary in the order of their first results, which puts a called file's where it was called. Each file's
 * own steps then swap places until they are in the order of its rows. */
void step_order_sort(GPtrArray *steps);
