/* Serial ports: raw, non-blocking, and for one process at a time. */
#pragma once

#include "campaign/endpoint.h"

/* Throws away whatever waited in the port. A failure gives -1, and a static `why`. */
int serial_port_open(const Endpoint *endpoint, const char **why);
/* Throws away what the kernel has not sent yet. */
void serial_port_drop_output(int port);

/* How many bytes the port has lost so far, to parity and framing errors and overruns. 0 if its driver does not count.
 */
uint32_t serial_port_losses(int port);

/* Whether a port is a pseudo-terminal, which leads to no equipment. */
bool serial_port_is_pseudo(const char *path);
/* Makes a pseudo-terminal, and the address's path a link to it, which leads nowhere once this process has ended.
 * Returns the device's end, or -1. `user_end` must stay open as long as that. */
int serial_port_simulate(const Endpoint *endpoint, int *user_end, GError **error);
