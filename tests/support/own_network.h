#pragma once

#include <stdbool.h>

/* Moves the process to a new network namespace, with only loopback and with all counters at 0. Sockets that are open
 * stay in the old one. False, with nothing changed, if the machine does not allow it. */
bool own_network_enter(void);
