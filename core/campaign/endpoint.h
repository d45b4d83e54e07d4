/* An address as a campaign writes it, such as tcp://host:port. Nothing here asks the network. */
#pragma once

#include "input/cell.h"

typedef enum { TRANSPORT_NONE, TRANSPORT_TCP, TRANSPORT_UDP, TRANSPORT_TCP_LISTEN, TRANSPORT_SERIAL } Transport;

typedef enum { SERIAL_PARITY_NONE, SERIAL_PARITY_EVEN, SERIAL_PARITY_ODD } SerialParity;
typedef enum { SERIAL_FLOW_NONE, SERIAL_FLOW_RTSCTS, SERIAL_FLOW_XONXOFF } SerialFlow;

typedef struct {
    int baud;
    SerialParity parity;
    int stop_bits;
    SerialFlow flow;
} SerialLine;

typedef struct {
    Transport transport; /* TRANSPORT_NONE: the link has no such side */
    const char *host; /* a name in lower case, an address in its shortest form (no brackets), or a serial port's path */
    uint16_t port;
    const char *interface; /* from `?interface=`: the name or address of the one for a multicast group; or NULL */
    const char *text;      /* in one spelling, so that equal endpoints have equal text; NULL for none */
    const char *caller;    /* for tcp-listen://: the address of the only host that may connect; or NULL */
    SerialLine line;
} Endpoint;

/* As an address begins, without "://". */
const char *transport_name(Transport transport);
/* It carries bytes, not datagrams. */
bool endpoint_is_stream(const Endpoint *endpoint);
/* Its host is 0.0.0.0 or ::. */
bool endpoint_is_every_address(const Endpoint *endpoint);
/* Both sides of a link have one udp:// address, so its telemetry comes as answers to the sender. */
bool endpoints_are_one_udp(const Endpoint *command, const Endpoint *telemetry);

/* Its strings live as long as the Input. */
Endpoint endpoint_make(Input *input, Transport transport, const char *host, uint16_t port);
/* `udp_listens`: a udp:// address is one to listen on, not one to send to. */
bool endpoint_read(Cell cell, bool udp_listens, Endpoint *endpoint);
/* The address of one host, without a port, in the form of Endpoint.host. NULL after a fault. */
const char *endpoint_read_sender(Cell cell);
