/* Keeps other runs on this machine from commanding the same satellites. The kernel lets go when the process ends. */
#pragma once

#include "run/layout.h"

typedef struct Claims Claims;

/* Takes a descriptor for each link that has a command port. */
Claims *claims_take(const Layout *layout, GError **error);
void claims_free(Claims *claims);
