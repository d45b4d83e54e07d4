/* The control interface on a Unix socket in the run's folder, one message to a line. */
#pragma once

#include "control/control.h"

#include <sys/types.h>

typedef struct ControlSocket ControlSocket;

/* Replaces a socket that a killed run left behind, so the caller must hold the folder's record. */
ControlSocket *control_socket_new(Control *control, struct event_base *base, const char *folder, GError **error);
/* Lets a group's members in, besides the run's user, root and a relay. */
bool control_socket_admit_group(ControlSocket *server, gid_t group, GError **error);
/* Gives the consoles a moment to take their last update, and removes the socket. */
void control_socket_free(ControlSocket *server);

/* A console's end. Returns a descriptor that never blocks, or -1 with errno set. */
int control_socket_connect(const char *folder);
