/* An `ask` row. */
#pragma once

#include "procedure/runner_private.h"

/* Hands back at PHASE_DONE or, if the answer is to be judged, with `runner->computing.is_answered`. */
bool asking_begin(Runner *runner);
