/* The layer framing: a front end's envelope around packets or frames. */
#pragma once

#include <satrun/layer.h>

extern const SatrunLayer ENVELOPE_LAYER;
