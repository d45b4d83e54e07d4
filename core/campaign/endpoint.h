/* An address as a campaign writes it: tcp://host:port or udp://host:port. Nothing here asks the network. */
#pragma once

#include "input/cell.h"

typedef enum { TRANSPORT_NONE, TRANSPORT_TCP, TRANSPORT_UDP } Transport;

typedef struct {
    Transport transport; /* TRANSPORT_NONE: the link has no such side */
    const char *host;    /* a name in lower case or an address in its shortest form; IPv6 without brackets */
    uint16_t port;
    const char *interface; /* from `?interface=`: the name or address of the one for a multicast group; or NULL */
    const char *text;      /* in one spelling, so that equal endpoints have equal text; NULL for none */
} Endpoint;

/* Its strings live as long as the Input. */
Endpoint endpoint_make(Input *input, Transport transport, const char *host, uint16_t port);
/* `udp_listens`: a udp:// address is one to listen on, not one to send to. */
bool endpoint_read(Cell cell, bool udp_listens, Endpoint *endpoint);
/* The address of one host, without a port, in the form of Endpoint.host. NULL after a fault. */
const char *endpoint_read_sender(Cell cell);
