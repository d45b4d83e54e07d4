/* The service's port: plain on loopback, and TLS beyond it. */
#pragma once

#include "floor/floor.h"

struct bufferevent;

typedef struct {
    int socket;
    struct ssl_ctx_st *tls; /* or NULL */
    char *address;          /* where a browser finds it */
    char *cookie;           /* the name and "="; it has the port, as browsers share cookies between a host's ports */
} Listener;

/* Reads the certificate, and takes the port. Start from zeros. */
bool listener_open(Listener *listener, const FloorOptions *options, GError **error);
/* For a connection that is about to be accepted. */
struct bufferevent *listener_connect_tls(const Listener *listener, struct event_base *base);
