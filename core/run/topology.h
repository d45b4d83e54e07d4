/* Which satellites share a worker, and which of their links share a socket or an adapter. */
#pragma once

#include "campaign/campaign.h"
#include "link/socket.h"
#include "plugin/adapter.h"

/* The first two are for UDP. CHANNEL_CONNECTS is for every kind of stream. */
typedef enum { CHANNEL_LISTENS, CHANNEL_SENDS, CHANNEL_CONNECTS, CHANNEL_ROLES } ChannelRole;
enum { NO_CHANNEL = -1 };

typedef struct {
    ChannelRole role;
    const ResolvedEndpoint *resolved;
    int socket;       /* for UDP and tcp-listen://, after claims_take; otherwise -1 */
    const char *from; /* the host that all its telemetry is to come from, or NULL */
    size_t group;     /* the lowest index among the channels that one adapter serves together with this one */
    uint32_t channel; /* that adapter's number for it */
    bool answered;    /* it sends, and telemetry comes back to it */
} ChannelSpec;

/* One link of one satellite. */
typedef struct {
    const Satellite *satellite;
    int link;
    int command, telemetry; /* indexes into the worker's channels, or NO_CHANNEL */
} LinkSpec;

/* What one worker serves. */
typedef struct {
    GPtrArray *satellites;
    GArray *channels;
    GArray *links; /* one for each link, in the order of `satellites` */
} WorkerSpec;

typedef struct {
    WorkerSpec *worker_specs;
    size_t worker_spec_count, channel_count;
    GHashTable *resolved;
} Topology;

/* Looks up every host. With `listen_only`, links without polls get no channel that only commands need. */
Topology *topology_new(const Campaign *campaign, bool listen_only, GError **error);
/* One worker for these satellites, whose hosts must be addresses. It asks nothing of the network. */
Topology *topology_offline(const Satellite *satellites, size_t count);

void topology_free(Topology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Topology, topology_free)

static inline ChannelSpec *worker_spec_channel(const WorkerSpec *spec, size_t index)
{
    return &g_array_index(spec->channels, ChannelSpec, index);
}

static inline const LinkSpec *worker_spec_link(const WorkerSpec *spec, size_t index)
{
    return &g_array_index(spec->links, LinkSpec, index);
}

static inline bool worker_spec_borrows_links(const WorkerSpec *spec)
{
    for (size_t i = 0; i < spec->satellites->len; i++)
        if (((const Satellite *)spec->satellites->pdata[i])->equipment_count)
            return true;
    return false;
}

/* The channel whose group's adapter serves the link, or NO_CHANNEL. */
static inline int link_spec_channel(const LinkSpec *link_spec)
{
    return link_spec->command == NO_CHANNEL ? link_spec->telemetry : link_spec->command;
}

/* It takes a port of this machine that the campaign names. */
static inline bool channel_spec_listens(const ChannelSpec *channel_spec)
{
    return channel_spec->role == CHANNEL_LISTENS || channel_spec->resolved->endpoint.transport == TRANSPORT_TCP_LISTEN;
}

/* The adapter for a group of channels. It numbers the group's links in their order. */
Adapter *worker_spec_open_adapter(const WorkerSpec *spec, size_t group, const AdapterEvents *events, void *context,
                                  GError **error);
