/* The service's port: HTTP on loopback, and TLS beyond it. It finds out who asks, and refuses other sites' requests. */
#pragma once

#include "floor/floor.h"

typedef struct Server Server;

/* Takes the port and reads the certificate. */
Server *server_new(const FloorOptions *options, GError **error);
/* Where a browser finds it. */
const char *server_address(const Server *server);
void server_start(Server *server, Floor *floor);
