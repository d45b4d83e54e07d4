/* Keeps other runs on this machine from commanding the same satellites. The kernel lets go when the process ends. */
#pragma once

#include "run/topology.h"

typedef struct Claims Claims;

/* Takes a descriptor for each link that has a command port. */
Claims *claims_take(const Topology *topology, GError **error);
void claims_free(Claims *claims);
