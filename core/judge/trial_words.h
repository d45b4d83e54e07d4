/* A finished trial's reason: enough for an engineer to act on without opening anything else. */
#pragma once

#include "judge/trial_state.h"

void trial_append_reason(GString *out, const Trial *trial);
/* The value of its first input that the criterion was judged by, or NULL. */
const Held *probe_shown(const Probe *probe);
