/* Opens sockets for endpoints. Each is non-blocking and stamps what it receives. A failure gives -1. */
#pragma once

#include "campaign/endpoint.h"

#include <netinet/in.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

enum { ENDPOINT_MOST_ADDRESSES = 4 };

/* An endpoint whose host has been looked up. */
typedef struct {
    Endpoint endpoint;
    Address addresses[ENDPOINT_MOST_ADDRESSES]; /* IPv4 first. TCP tries each in turn; all else uses the first. */
    size_t count;
    unsigned interface; /* its index, for multicast; 0 leaves the choice to the routing table */
    bool one_to_many;   /* broadcast or multicast, so that many sockets can receive the same datagrams */
} ResolvedEndpoint;

/* May wait for a name server. A serial port gets a made-up address, which stands for it in claims and traffic files. */
bool endpoint_resolve(ResolvedEndpoint *resolved, const Endpoint *endpoint, GError **error);
/* The same for a host that is an address, without a look at the network. Any other host gets no address. */
void endpoint_spell_out(ResolvedEndpoint *resolved, const Endpoint *endpoint);
bool endpoint_is_loopback(const ResolvedEndpoint *resolved);
/* As "127.0.0.1:7001" or "[::1]:7001". The caller frees it. */
char *address_text(const Address *address);

/* Raises the limit on open descriptors as far as this process may, and returns it. */
size_t socket_raise_limit(void);

/* UDP: a socket that receives what is sent to the endpoint. TCP: one that listens there. After a failure errno has the
 * cause too. */
int socket_listen(const ResolvedEndpoint *resolved, GError **error);
/* Asks the kernel to keep the datagrams of other hosts from such a UDP socket. It may not, as without a route. */
void socket_hear_only(int socket, const char *host);
/* A UDP socket from which to send to the endpoint. */
int socket_sender(const ResolvedEndpoint *resolved, GError **error);
/* Gives such a socket its port now, and room for the telemetry that comes back to it. */
bool socket_take_answers(int socket, const ResolvedEndpoint *resolved, GError **error);
Address socket_local_address(int socket);
/* Makes the kernel queue the ICMP errors for what a UDP socket sends to this address. */
void socket_queue_errors(int socket, const Address *address);
/* A TCP socket that has started to connect; errno tells why not. It resets on close. */
int socket_connect(const Address *address);
/* The next connection to a listening socket, if one waits. `peer` may be NULL. */
int socket_accept(int listener, Address *peer);
/* Gives a TCP socket the options of one from socket_connect. */
void socket_prepare_for_commands(int socket);
/* Whether closing a TCP socket, or the death of the process, drops what the kernel has not delivered yet. */
void socket_reset_on_close(int socket, bool reset);

/* Linux starts stamping a little after the first socket asks for it, and stops when the last is closed. This waits for
 * the start, and returns a socket to keep open. */
int socket_hold_stamps(void);

typedef struct {
    Nanos wall;     /* when it came, by the wall clock; 0 if the kernel does not say */
    uint32_t drops; /* all the datagrams that the socket had dropped by then */
} Stamps;

/* Room for a message's msg_control. */
typedef struct {
    _Alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(struct timespec)) + CMSG_SPACE(sizeof(uint32_t))];
} StampSpace;

Stamps socket_stamps(struct msghdr *message);
