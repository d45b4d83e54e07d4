/* What the operator makes of a row that is PHASE_FAILED. */
#pragma once

#include "procedure/runner_private.h"

bool retry_ask(Runner *runner);
