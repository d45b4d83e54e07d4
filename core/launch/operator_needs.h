/* What the rows that are still to run will ask of an operator. */
#pragma once

#include "procedure/plan.h"
#include "record/progress.h"

typedef struct {
    GArray *approvals;           /* Approval */
    const Instruction *question; /* the first row that needs an answer, or NULL */
} OperatorNeeds;

/* `cases` is SupervisorSetup's. `progress` is NULL unless the run is resumed. */
OperatorNeeds operator_needs_find(const Plan *plan, GHashTable *const *cases, const RunProgress *progress,
                                  bool only_cleanup);
