/* What people are told of a parameter's readings. */
#pragma once

#include "dictionary/telemetry.h"

/* Like parameter_describe_value, but a number with a long fraction is rounded. It keeps every digit if it lies so near
 * to one of `bounds` that it would seem to be on it, or beyond it. The caller frees it. */
char *reading_describe(const Parameter *parameter, Value value, const double *bounds, size_t count);
/* The names of those `values` that have one: "0=SAFE|1=ARMED". NULL if none has. The caller frees it. */
char *reading_labels(const Parameter *parameter, const double *values, size_t count);
/* What one raw count is worth at this reading, or 0 if it has no counts. */
double reading_resolution(const Parameter *parameter, Reading reading);
