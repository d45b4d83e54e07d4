/* `satrun demo --serve`: a floor with simulated satellites, and some history. */
#pragma once

#include "codec/basics.h"

/* `folder` must be new; with NULL, a name is made up. `listen` may be NULL. Returns only if it cannot start. */
int demo_floor_serve(const char *folder, const char *listen);
