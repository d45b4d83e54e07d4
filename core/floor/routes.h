/* Which page answers a request, who may have it, and where it is made. These functions belong to the loop. */
#pragma once

#include "floor/request.h"

/* Also starts the exchange with other stations. */
void routes_start(Floor *floor);
/* Calls the request's `finish`, now or later. */
void routes_serve(Request *request);
