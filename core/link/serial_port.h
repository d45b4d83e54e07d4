/* Serial ports: raw, non-blocking, and for one process at a time. */
#pragma once

#include "campaign/endpoint.h"

/* Throws away whatever waited in the port. A failure gives -1, and a static `why`. */
int serial_port_open(const Endpoint *endpoint, const char **why);
/* Throws away what the kernel has not sent yet. */
void serial_port_drop_output(int port);
