/* A request that needs another station's files is served there. These functions belong to the loop. */
#pragma once

#include "floor/request.h"

/* Starts the exchange with other stations. `serve` gets their requests. */
void forwarding_start(Floor *floor, void (*serve)(Request *request));
/* Calls the request's `finish`, now or later. */
void forwarding_ask(Request *request, const char *station);
