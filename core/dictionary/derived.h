/* The `expression` column: a parameter that is worked out from others. Its inputs are all of its own packet and have
 * one value each. So it comes, goes stale and is missing just as they do, and never mixes two moments. */
#pragma once

#include "dictionary/telemetry.h"

/* Of other derived parameters, directly or through others, counting repeats. It bounds the time and the stack. */
enum { DERIVED_MOST_READINGS = 32 };

bool parameter_is_derived(const Parameter *parameter);
/* Adds those that its value comes from, and that are not derived themselves. Each stands once. */
void derived_list_sources(const Parameter *parameter, GPtrArray *sources);
/* Whether reading any parameter needs a plugin, for its own conversion or for an input's. */
bool parameter_calls_plugin(const Parameter *parameter);
