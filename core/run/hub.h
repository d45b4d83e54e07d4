/* The parts that join a worker's channels, adapters and runners. wiring.c makes them, and hub.c works them. */
#pragma once

#include "host/adapter.h"
#include "link/channel.h"
#include "run/worker_private.h"

enum { LINK_COUNTERS = 8 };

/* An adapter, with the ports and links that it serves. */
typedef struct {
    Worker *worker;
    Adapter *adapter;         /* NULL if it could not be opened */
    GPtrArray *jacks, *wires; /* by the adapter's numbers for channels and satellites */
    char *failure;            /* why not */
    Nanos now;                /* the time of the adapter's present call */
    bool unsettled;           /* a link may have gone up or down */
} Hub;

/* A port, opened. */
typedef struct {
    const Port *port;
    Hub *hub;
    uint32_t number;
    Channel *channel;
    bool deaf; /* what comes in is thrown away */
    bool was_up;
    bool tried; /* it has come up, or failed to */
    char *why;  /* it is not ready */
} Jack;

typedef enum { WIRE_UNTOLD, WIRE_UP, WIRE_DOWN } WireState;

/* A route, opened. */
typedef struct {
    Seat *seat;
    int link;
    Hub *hub; /* NULL without a port */
    uint32_t number;
    Jack *command, *telemetry;
    WireState state;
    bool telemetry_down;

    /* The command that was last framed. */
    GByteArray *bytes;
    GArray *sizes;
    uint32_t id;
    uint64_t sequence;
    Receipt receipt;

    uint64_t packets, commands, told[LINK_COUNTERS];
} Wire;

struct Wiring {
    GPtrArray *hubs;
    Jack *jacks;
    Wire *wires;
    size_t jack_count;
    Nanos tick_at;
};

static inline Wire *seat_wire(const Seat *seat, size_t link)
{
    return &seat->worker->wiring->wires[seat->first_route + link];
}

/* Their contexts are a Hub and a Jack. */
extern const AdapterEvents HUB_EVENTS;
extern const ChannelEvents JACK_EVENTS;
