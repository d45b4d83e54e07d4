/* Observes commands that have no criteria, and judges them by what the operator confirms. */
#pragma once

#include "procedure/runner_private.h"

/* `confirmed` is as in RunnerSetup. */
void learning_restore(Runner *runner, const char *confirmed);
void learning_free(Runner *runner);
/* Gives the present row the criteria that were confirmed for its command, if there are any. */
void learning_apply(Runner *runner);
/* The same for a step whose values are still to be worked out. */
const Step *learning_confirmed(Runner *runner, const Step *step);
/* Starts to observe for the present row. The next three do nothing unless it does. */
void learning_observe(Runner *runner);
void learning_open(Runner *runner, Nanos sent);
void learning_packet(Runner *runner, int link, CachedPacket *cached);
void learning_drop(Runner *runner);
/* Emits what was observed, and adds to the result's reason. True if learning_ask should follow the result. */
bool learning_report(Runner *runner, Result *result);
bool learning_ask(Runner *runner);
