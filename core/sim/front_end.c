#include "sim/front_end.h"

#include "link/channel.h"
#include "link/clock.h"
#include "plugin/adapter.h"

#include <event2/event.h>
#include <unistd.h>

enum { MOST_BACKLOG = 4 << 20 };

typedef struct {
    const Link *link;
    void *owner;
    bool commands, telemetry;
    Seat replies;
} Occupant;

struct Port {
    struct event_base *base;
    ResolvedEndpoint site;
    PortEvents events;
    GArray *occupants;
    GPtrArray *peers;
    struct event *listener; /* NULL on UDP, and during an outage */
    struct event *outage_timer;
    Nanos outage;
};

/* A TCP connection, or the UDP socket. Each has its own adapter, so that the streams of two clients never mix. */
typedef struct {
    Port *port;
    Channel *channel;
    Adapter *adapter;
    struct event *tick;
    GArray *inbox; /* SatrunMessage, each with its own copy of the data: an adapter must not be called as it delivers */
} Peer;

static Occupant *occupant_at(const Port *port, uint32_t number)
{
    return &g_array_index(port->occupants, Occupant, number);
}

/* Passes on `error`, if it is set, and frees it. */
static void report(const Port *port, GError *error)
{
    if (error)
        port->events.failed(port->events.context, error);
    g_clear_error(&error);
}

static void peer_send(Peer *peer, const SatrunMessage *message)
{
    if (!channel_is_up(peer->channel) || channel_backlog(peer->channel) > MOST_BACKLOG)
        return;
    GError *error = NULL;
    Frames frames;
    if (adapter_encode(peer->adapter, message, &frames, &error))
        channel_send(peer->channel, frames.bytes, frames.sizes, frames.count, NULL);
    report(peer->port, error);
}

static void answer(Peer *peer, SatrunMessage message)
{
    const Occupant *occupant = occupant_at(peer->port, message.satellite);
    message.refusal = peer->port->events.command(occupant->owner, &message);
    if (!plugin_use_traits(occupant->link->adapter)->replies)
        return;
    message.kind = SATRUN_REPLY;
    message.data = (SatrunBytes){0};
    if (peer->port->site.endpoint.transport == TRANSPORT_TCP)
        peer_send(peer, &message);
    else if (occupant->replies.port)
        port_send(occupant->replies, message);
}

static void on_message(void *context, const SatrunMessage *message)
{
    Peer *peer = context;
    SatrunMessage copy = *message;
    copy.data.data = g_memdup2(message->data.data, message->data.size);
    g_array_append_val(peer->inbox, copy);
}

static void clear_message(void *element)
{
    g_free((void *)((SatrunMessage *)element)->data.data);
}

static void on_own_frame(void *context, uint32_t channel G_GNUC_UNUSED, Bytes frame)
{
    Peer *peer = context;
    if (channel_is_up(peer->channel))
        channel_send(peer->channel, frame, &frame.size, 1, NULL);
}

static void on_received(void *context, Bytes bytes, Nanos at)
{
    Peer *peer = context;
    GError *error = NULL;
    adapter_receive(peer->adapter, 0, peer->port->site.endpoint.transport == TRANSPORT_UDP, bytes, at, &error);
    for (guint i = 0; i < peer->inbox->len; i++)
        answer(peer, g_array_index(peer->inbox, SatrunMessage, i));
    g_array_set_size(peer->inbox, 0);
    report(peer->port, error);
}

static void schedule_tick(Peer *peer)
{
    Nanos next = adapter_next_tick(peer->adapter);
    struct timeval span = clock_span(next - clock_now());
    if (next != NANOS_NEVER)
        evtimer_add(peer->tick, &span);
}

static void on_tick(evutil_socket_t socket G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    Peer *peer = context;
    GError *error = NULL;
    if (adapter_tick(peer->adapter, clock_now(), &error))
        schedule_tick(peer);
    report(peer->port, error);
}

static void on_changed(void *context, bool up, const char *why G_GNUC_UNUSED, Nanos at)
{
    Peer *peer = context;
    if (!up && peer->port->site.endpoint.transport == TRANSPORT_TCP) {
        g_ptr_array_remove_fast(peer->port->peers, peer);
        return;
    }
    GError *error = NULL;
    if (adapter_connected(peer->adapter, 0, up, at, &error))
        schedule_tick(peer);
    report(peer->port, error);
}

static void peer_free(void *pointer)
{
    Peer *peer = pointer;
    g_clear_pointer(&peer->channel, channel_free);
    g_clear_pointer(&peer->adapter, adapter_free);
    event_free(peer->tick);
    g_array_unref(peer->inbox);
    g_free(peer);
}

static bool open_adapter(Peer *peer, GError **error)
{
    static const AdapterEvents events = {.message = on_message, .send = on_own_frame};
    const Port *port = peer->port;
    peer->adapter = adapter_open(occupant_at(port, 0)->link->adapter, SATRUN_FRONT_END, &events, peer, error);
    bool sound = peer->adapter != NULL;
    for (guint i = 0; sound && i < port->occupants->len; i++) {
        const Occupant *occupant = occupant_at(port, i);
        sound = adapter_add(peer->adapter, occupant->link->adapter, occupant->commands ? 0 : SATRUN_NO_CHANNEL,
                            occupant->telemetry ? 0 : SATRUN_NO_CHANNEL, error);
    }
    return sound;
}

/* Takes over `socket`. */
static bool add_peer(Port *port, int socket, GError **error)
{
    static const ChannelEvents events = {.received = on_received, .changed = on_changed};
    Peer *peer = g_new0(Peer, 1);
    peer->port = port;
    peer->tick = evtimer_new(port->base, on_tick, peer);
    peer->inbox = g_array_new(false, false, sizeof(SatrunMessage));
    g_array_set_clear_func(peer->inbox, clear_message);
    if (!open_adapter(peer, error)) {
        peer_free(peer);
        close(socket);
        return false;
    }
    const ResolvedEndpoint *to = occupant_at(port, 0)->commands ? NULL : &port->site;
    peer->channel = port->site.endpoint.transport == TRANSPORT_TCP
                        ? channel_accepted(port->base, socket, &events, peer)
                        : channel_datagrams(port->base, socket, to, &events, peer);
    g_ptr_array_add(port->peers, peer);
    return true;
}

static void on_connection(evutil_socket_t listener, short what G_GNUC_UNUSED, void *context)
{
    GError *error = NULL;
    int socket = socket_accept(listener);
    if (socket >= 0)
        add_peer(context, socket, &error);
    report(context, error);
}

bool port_open(Port *port, GError **error)
{
    bool datagrams = port->site.endpoint.transport == TRANSPORT_UDP;
    bool sends = datagrams && !occupant_at(port, 0)->commands;
    int socket = sends ? socket_sender(&port->site, error) : socket_listen(&port->site, error);
    if (socket < 0)
        return false;
    if (datagrams)
        return add_peer(port, socket, error);
    port->listener = event_new(port->base, socket, EV_READ | EV_PERSIST, on_connection, port);
    event_add(port->listener, NULL);
    return true;
}

static void shut(Port *port)
{
    g_ptr_array_set_size(port->peers, 0);
    if (!port->listener)
        return;
    int socket = event_get_fd(port->listener);
    g_clear_pointer(&port->listener, event_free);
    close(socket);
}

/* Marks the start of an outage, and then its end. */
static void on_outage(evutil_socket_t socket G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    Port *port = context;
    GError *error = NULL;
    struct timeval span = clock_span(port->outage);
    if (port->listener) {
        shut(port);
        evtimer_add(port->outage_timer, &span);
    } else {
        port_open(port, &error);
    }
    report(port, error);
}

void port_hang_up(Port *port, Nanos outage)
{
    if (!port->listener)
        return;
    port->outage = outage;
    event_active(port->outage_timer, EV_TIMEOUT, 0);
}

void port_send(Seat seat, SatrunMessage message)
{
    message.struct_size = sizeof message;
    message.satellite = seat.number;
    for (guint i = 0; i < seat.port->peers->len; i++)
        peer_send(seat.port->peers->pdata[i], &message);
}

Seat port_add(Port *port, const Link *link, void *owner)
{
    const char *own = port->site.endpoint.text;
    Occupant occupant = {.link = link,
                         .owner = owner,
                         .commands = g_strcmp0(link->command.text, own) == 0,
                         .telemetry = g_strcmp0(link->telemetry.text, own) == 0};
    g_array_append_val(port->occupants, occupant);
    return (Seat){port, port->occupants->len - 1};
}

void port_reply_through(Seat commands, Seat telemetry)
{
    occupant_at(commands.port, commands.number)->replies = telemetry;
}

Port *port_new(struct event_base *base, const ResolvedEndpoint *site, PortEvents events)
{
    Port *port = g_new(Port, 1);
    *port = (Port){.base = base,
                   .site = *site,
                   .events = events,
                   .occupants = g_array_new(false, false, sizeof(Occupant)),
                   .peers = g_ptr_array_new_with_free_func(peer_free),
                   .outage_timer = evtimer_new(base, on_outage, port)};
    return port;
}

void port_free(Port *port)
{
    shut(port);
    event_free(port->outage_timer);
    g_ptr_array_unref(port->peers);
    g_array_unref(port->occupants);
    g_free(port);
}
