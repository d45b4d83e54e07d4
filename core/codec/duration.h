/* Spans of time in words. */
#pragma once

#include "codec/basics.h"

/* As "0.25 s": to the millisecond, or to the microsecond below that. */
void duration_append(GString *out, Nanos span);
