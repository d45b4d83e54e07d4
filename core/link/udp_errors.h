/* What Linux has counted for all UDP sockets of the machine. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

/* Whether it has never dropped a datagram of that family for a wrong checksum or for lack of memory. False if it does
 * not say. */
bool udp_is_free_of_errors(sa_family_t family);
