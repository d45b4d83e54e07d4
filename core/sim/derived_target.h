/* A derived parameter has no bits. The simulator gives it a value by moving the parameters that it comes from. */
#pragma once

#include "dictionary/derived.h"

/* Brings it as near to `raw` as it finds. Those in `spared`, which may be NULL, move only if no other can do it. */
void derived_target_reach(const Parameter *parameter, Value raw, const GPtrArray *spared, GByteArray *packet);
