/* Which satellites share a worker, and which of their links share a socket or an adapter. */
#pragma once

#include "dictionary/campaign.h"
#include "host/adapter.h"
#include "link/socket.h"

typedef enum { PORT_LISTENS, PORT_SENDS, PORT_CONNECTS, PORT_ROLES } PortRole;
enum { NO_PORT = -1 };

typedef struct {
    PortRole role;
    const Site *site;
    int socket;       /* for UDP, after layout_open; otherwise -1 */
    size_t group;     /* the lowest index among the ports that one adapter serves together with this one */
    uint32_t channel; /* that adapter's number for it */
} Port;

/* One link of one satellite. */
typedef struct {
    const Satellite *satellite;
    int link;
    int command, telemetry; /* indexes into the station's ports, or NO_PORT */
} Route;

/* What one worker serves. */
typedef struct {
    GPtrArray *satellites;
    GArray *ports;
    GArray *routes; /* one for each link, in the order of `satellites` */
} Station;

typedef struct {
    Station *stations;
    size_t station_count, port_count;
    GHashTable *sites;
} Layout;

/* Looks up every host. With `listen_only`, links get no port that only commands need. */
Layout *layout_new(const Campaign *campaign, bool listen_only, GError **error);
/* One station for these satellites, whose hosts must be addresses. It asks nothing of the network. */
Layout *layout_offline(const Satellite *satellites, size_t count);
/* Opens the UDP sockets. */
bool layout_open(Layout *layout, GError **error);
void layout_free(Layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layout, layout_free)

static inline Port *station_port(const Station *station, size_t index)
{
    return &g_array_index(station->ports, Port, index);
}

static inline const Route *station_route(const Station *station, size_t index)
{
    return &g_array_index(station->routes, Route, index);
}

/* The port whose group's adapter serves the route, or NO_PORT. */
static inline int route_port(const Route *route)
{
    return route->command == NO_PORT ? route->telemetry : route->command;
}

/* The adapter for a group of ports. It numbers the group's routes in their order. */
Adapter *station_open_adapter(const Station *station, size_t group, const AdapterEvents *events, void *context,
                              GError **error);
