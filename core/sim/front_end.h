/* The front end's side of one address of a campaign, for all the links that use it. */
#pragma once

#include "campaign/campaign.h"
#include "link/socket.h"

struct event_base;

typedef struct Port Port;

/* A link's place at a port. */
typedef struct {
    Port *port;
    uint32_t number;
} Seat;

typedef struct {
    /* Returns 0 or the code of a refusal. `owner` is that of the seat. */
    uint32_t (*command)(void *owner, const SatrunMessage *command);
    /* The port cannot go on. */
    void (*failed)(void *context, const GError *error);
    void *context;
} PortEvents;

Port *port_new(struct event_base *base, const ResolvedEndpoint *site, PortEvents events);
void port_free(Port *port);

/* Seats a link before port_open. Which of its endpoints are the port's says what passes here. */
Seat port_add(Port *port, const Link *link, void *owner);
/* Names the seat through which replies go, as a port that takes commands over UDP cannot answer itself. */
void port_reply_through(Seat commands, Seat telemetry);
bool port_open(Port *port, GError **error);

/* Sends to all who listen. One who has stopped reading misses it. */
void port_send(Seat seat, SatrunMessage message);
/* Soon drops the port's TCP connections, and then takes none for `outage`. */
void port_hang_up(Port *port, Nanos outage);
