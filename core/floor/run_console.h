/* The web console of a live run, on this station or another. It belongs to the loop, and needs no database for a run
 * on this one. */
#pragma once

#include "floor/credentials.h"
#include "floor/remote_calls.h"
#include "web/console_site.h"

/* False if the run is not live, or the path is not the console's. */
bool run_console_serve(Floor *floor, ConsoleSite *site, struct evhttp_request *http, const char *run, const char *path,
                       const Visitor *visitor);
/* Connects another station's console to a run here. */
void run_console_answer(Floor *floor, RemoteCall *call, const json_t *question);
