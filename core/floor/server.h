/* HTTP on the service's port. It finds out who asks, and refuses other sites' requests. */
#pragma once

#include "floor/listener.h"

/* The listener must last. */
void server_start(Floor *floor, const Listener *listener);
