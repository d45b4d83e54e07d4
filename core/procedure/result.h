/* The result of the present row, and what it leads to. */
#pragma once

#include "procedure/runner_private.h"

/* An EVENT_RESULT for the present row's attempt, which starts here if it has not yet. */
Event result_begin(Runner *runner);
/* Emits it, once its verdict, delivery and reason are set, and acts on it. The row is then PHASE_DONE or PHASE_FAILED.
 */
bool result_conclude(Runner *runner, Event *result);
/* The same for a result that no judgement gave. It frees `reason`. */
bool result_conclude_as(Runner *runner, Verdict verdict, Delivery delivery, GString *reason);

/* For a cleanup command of which no byte has left: ends its attempt, if it has one, and leaves the row still to do.
 * Takes `reason` over. */
void result_put_off(Runner *runner, GString *reason);
