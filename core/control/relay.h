/* A relay is a service that signs people in, and vouches for their accounts to the runs below its folder. The kernel
 * tells a run which process that is: the one that holds the lock on `relay.lock` there. */
#pragma once

#include "codec/basics.h"

#include <sys/socket.h>

/* Makes this process the folder's relay, until it closes any descriptor of that file. Returns one, or -1. */
int relay_claim(const char *folder, GError **error);

/* Whether the peer is the relay of `folder`, or of one above it. */
bool relay_is_peer(const char *folder, const struct ucred *peer);
/* The group of the nearest such relay that runs as another user, or -1. */
gid_t relay_group(const char *folder);
