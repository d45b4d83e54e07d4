/* `satrun demo --serve`: a floor with simulated satellites, and some history. */
#pragma once

#include "codec/basics.h"

/* `folder` must be new; NULL is satrun-floor-demo, or the like. `listen` may be NULL. Returns only if it cannot start.
 */
int demo_floor_serve(const char *folder, const char *listen);
