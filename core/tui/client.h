/* `satrun console`: a screen on a run's control socket. */
#pragma once

#include "codec/basics.h"

/* Returns when the operator leaves. Fails if no run is live in the folder, or there is no terminal. */
bool client_run(const char *folder, GError **error);
