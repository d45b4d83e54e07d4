#include "sim/front_end.h"

#include "link/channel.h"
#include "link/clock.h"
#include "link/serial_port.h"
#include "plugin/adapter.h"

#include <event2/event.h>
#include <unistd.h>

enum { MOST_BACKLOG = 4 << 20 };

typedef struct {
    const Link *link;
    void *owner;
    bool commands, telemetry;
    FrontEndSlot replies;
    unsigned restarts;
} ServedLink;

struct FrontEnd {
    struct event_base *base;
    ResolvedEndpoint resolved;
    FrontEndEvents events;
    GArray *links;
    GPtrArray *peers;
    GPtrArray *idle_peers;  /* whose connections have ended; new ones use them, so that sequence counts go on */
    struct event *listener; /* NULL on UDP, if it calls, and during an outage */
    bool calls;             /* it connects to satrun, or opens a port that is there */
    int user_end;           /* of the pseudo-terminal that it has made, or -1 */
    struct event *outage_timer;
    Nanos outage;
};

/* A TCP connection, or the UDP socket. Each has its own adapter, so that the streams of two clients never mix. */
typedef struct {
    FrontEnd *front_end;
    Channel *channel;
    Adapter *adapter;
    struct event *tick;
    bool was_up;
    bool awaits_sender; /* on UDP: it answers, and nobody has sent to it yet */
    unsigned *restarts; /* by link: those that its adapter knows of */
    GArray *inbox; /* SatrunMessage, each with its own copy of the data: an adapter must not be called as it delivers */
} Peer;

static ServedLink *link_at(const FrontEnd *front_end, uint32_t number)
{
    return &g_array_index(front_end->links, ServedLink, number);
}

/* Passes on `error`, if it is set, and frees it. */
static void report(const FrontEnd *front_end, GError *error)
{
    if (error)
        front_end->events.failed(front_end->events.context, error);
    g_clear_error(&error);
}

static void peer_send(Peer *peer, const SatrunMessage *message)
{
    /* A serial line keeps nothing for a listener who comes later. */
    size_t most = peer->front_end->resolved.endpoint.transport == TRANSPORT_SERIAL ? 0 : MOST_BACKLOG;
    if (!channel_is_up(peer->channel) || peer->awaits_sender || channel_backlog(peer->channel) > most)
        return;
    GError *error = NULL;
    Frames frames;
    if (adapter_encode(peer->adapter, message, &frames, &error) && frames.count)
        channel_send(peer->channel, frames.bytes, frames.sizes, frames.count, NULL);
    report(peer->front_end, error);
}

static void answer(Peer *peer, SatrunMessage message)
{
    const ServedLink *served = link_at(peer->front_end, message.satellite);
    if (!peer->front_end->events.command(served->owner, &message) || !plugin_use_traits(served->link->adapter)->replies)
        return;
    message.kind = SATRUN_REPLY;
    if (endpoint_is_stream(&peer->front_end->resolved.endpoint))
        peer_send(peer, &message);
    else if (served->replies.front_end)
        front_end_send(served->replies, message);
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

/* A layer that serves one satellite alone is a part of it, as its radio is. */
static bool layers_are_off(const Peer *peer, bool incoming)
{
    return adapter_has_one_satellites_layer(peer->adapter) &&
           peer->front_end->events.is_off(link_at(peer->front_end, 0)->owner, incoming);
}

static void on_own_frame(void *context, uint32_t channel G_GNUC_UNUSED, Bytes frame)
{
    Peer *peer = context;
    if (peer->channel && channel_is_up(peer->channel) && !peer->awaits_sender && !layers_are_off(peer, false))
        channel_send(peer->channel, frame, &frame.size, 1, NULL);
}

static void on_received(void *context, Bytes bytes, uint64_t sender G_GNUC_UNUSED, Nanos at)
{
    Peer *peer = context;
    GError *error = NULL;
    peer->awaits_sender = false;
    if (layers_are_off(peer, true))
        return;
    adapter_receive(peer->adapter, 0, peer->front_end->resolved.endpoint.transport == TRANSPORT_UDP, bytes, at, &error);
    for (guint i = 0; i < peer->inbox->len; i++)
        answer(peer, g_array_index(peer->inbox, SatrunMessage, i));
    g_array_set_size(peer->inbox, 0);
    report(peer->front_end, error);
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
    report(peer->front_end, error);
}

static void retire(Peer *peer)
{
    g_ptr_array_remove(peer->front_end->peers, peer);
    g_ptr_array_add(peer->front_end->idle_peers, peer);
    g_clear_pointer(&peer->channel, channel_free);
    evtimer_del(peer->tick);
    GError *error = NULL;
    if (peer->was_up)
        adapter_connected(peer->adapter, 0, false, clock_now(), &error);
    peer->was_up = false;
    report(peer->front_end, error);
}

static void on_changed(void *context, bool up, const char *why G_GNUC_UNUSED, Nanos at)
{
    Peer *peer = context;
    if (!up && !peer->front_end->calls) {
        retire(peer);
        return;
    }
    if (up == peer->was_up)
        return;
    peer->was_up = up;
    GError *error = NULL;
    if (adapter_connected(peer->adapter, 0, up, at, &error))
        schedule_tick(peer);
    report(peer->front_end, error);
}

static void peer_free(void *pointer)
{
    Peer *peer = pointer;
    g_clear_pointer(&peer->channel, channel_free);
    g_clear_pointer(&peer->adapter, adapter_free);
    event_free(peer->tick);
    g_array_unref(peer->inbox);
    g_free(peer->restarts);
    g_free(peer);
}

static bool open_adapter(Peer *peer, GError **error)
{
    static const AdapterEvents events = {.message = on_message, .send = on_own_frame};
    const FrontEnd *front_end = peer->front_end;
    peer->adapter = adapter_open(link_at(front_end, 0)->link->adapter, SATRUN_FRONT_END, &events, peer, error);
    bool sound = peer->adapter != NULL;
    for (guint i = 0; sound && i < front_end->links->len; i++) {
        const ServedLink *served = link_at(front_end, i);
        sound = adapter_add(peer->adapter, served->link->adapter, served->commands ? 0 : SATRUN_NO_CHANNEL,
                            served->telemetry ? 0 : SATRUN_NO_CHANNEL, error);
    }
    return sound;
}

static Peer *peer_new(FrontEnd *front_end, GError **error)
{
    Peer *peer = g_new0(Peer, 1);
    peer->front_end = front_end;
    peer->tick = evtimer_new(front_end->base, on_tick, peer);
    peer->restarts = g_new0(unsigned, front_end->links->len);
    peer->inbox = g_array_new(false, false, sizeof(SatrunMessage));
    g_array_set_clear_func(peer->inbox, clear_message);
    if (open_adapter(peer, error))
        return peer;
    peer_free(peer);
    return NULL;
}

/* Takes over `socket`, which is -1 for a front end that calls. */
static bool add_peer(FrontEnd *front_end, int socket, GError **error)
{
    static const ChannelEvents events = {.received = on_received, .changed = on_changed};
    Peer *peer =
        front_end->idle_peers->len ? g_ptr_array_steal_index(front_end->idle_peers, 0) : peer_new(front_end, error);
    if (!peer) {
        if (socket >= 0)
            close(socket);
        return false;
    }
    const ResolvedEndpoint *to = link_at(front_end, 0)->commands ? NULL : &front_end->resolved;
    peer->awaits_sender = !to && front_end->resolved.endpoint.transport == TRANSPORT_UDP;
    peer->channel = front_end->calls ? channel_connect(front_end->base, &front_end->resolved, &events, peer)
                    : endpoint_is_stream(&front_end->resolved.endpoint)
                        ? channel_accepted(front_end->base, socket, &events, peer)
                        : channel_datagrams(front_end->base, socket, to, &events, peer);
    g_ptr_array_add(front_end->peers, peer);
    return true;
}

static void on_connection(evutil_socket_t listener, short what G_GNUC_UNUSED, void *context)
{
    GError *error = NULL;
    int socket = socket_accept(listener, NULL);
    if (socket >= 0)
        add_peer(context, socket, &error);
    report(context, error);
}

bool front_end_open(FrontEnd *front_end, GError **error)
{
    if (front_end->calls)
        return add_peer(front_end, -1, error);
    if (front_end->resolved.endpoint.transport == TRANSPORT_SERIAL) {
        int port = serial_port_simulate(&front_end->resolved.endpoint, &front_end->user_end, error);
        return port >= 0 && add_peer(front_end, port, error);
    }
    bool datagrams = front_end->resolved.endpoint.transport == TRANSPORT_UDP;
    bool sends = datagrams && !link_at(front_end, 0)->commands;
    int socket = sends ? socket_sender(&front_end->resolved, error) : socket_listen(&front_end->resolved, error);
    if (socket < 0)
        return false;
    if (datagrams)
        return add_peer(front_end, socket, error);
    front_end->listener = event_new(front_end->base, socket, EV_READ | EV_PERSIST, on_connection, front_end);
    event_add(front_end->listener, NULL);
    return true;
}

static void shut(FrontEnd *front_end)
{
    while (front_end->peers->len)
        retire(front_end->peers->pdata[0]);
    if (!front_end->listener)
        return;
    int socket = event_get_fd(front_end->listener);
    g_clear_pointer(&front_end->listener, event_free);
    close(socket);
}

static bool serves_tcp(const FrontEnd *front_end)
{
    return front_end->listener || (front_end->calls && front_end->peers->len);
}

/* Marks the start of an outage, and then its end. */
static void on_outage(evutil_socket_t socket G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    FrontEnd *front_end = context;
    GError *error = NULL;
    struct timeval span = clock_span(front_end->outage);
    if (serves_tcp(front_end)) {
        shut(front_end);
        evtimer_add(front_end->outage_timer, &span);
    } else {
        front_end_open(front_end, &error);
    }
    report(front_end, error);
}

void front_end_hang_up(FrontEnd *front_end, Nanos outage)
{
    if (!serves_tcp(front_end))
        return;
    front_end->outage = outage;
    event_active(front_end->outage_timer, EV_TIMEOUT, 0);
}

void front_end_send(FrontEndSlot slot, SatrunMessage message)
{
    message.struct_size = sizeof message;
    message.satellite = slot.number;
    for (guint i = 0; i < slot.front_end->peers->len; i++) {
        Peer *peer = slot.front_end->peers->pdata[i];
        if (message.kind == SATRUN_TELEMETRY && channel_is_up(peer->channel)) {
            unsigned restarts = link_at(slot.front_end, slot.number)->restarts;
            message.sequence = peer->restarts[slot.number] != restarts;
            peer->restarts[slot.number] = restarts;
        }
        peer_send(peer, &message);
    }
}

void front_end_restart_counts(FrontEndSlot slot)
{
    link_at(slot.front_end, slot.number)->restarts++;
}

FrontEndSlot front_end_add(FrontEnd *front_end, const Link *link, void *owner)
{
    const char *own = front_end->resolved.endpoint.text;
    ServedLink served = {.link = link,
                         .owner = owner,
                         .commands = g_strcmp0(link->command.text, own) == 0,
                         .telemetry = g_strcmp0(link->telemetry.text, own) == 0};
    g_array_append_val(front_end->links, served);
    return (FrontEndSlot){front_end, front_end->links->len - 1};
}

void front_end_reply_through(FrontEndSlot commands, FrontEndSlot telemetry)
{
    link_at(commands.front_end, commands.number)->replies = telemetry;
}

FrontEnd *front_end_new(struct event_base *base, const ResolvedEndpoint *resolved, FrontEndEvents events)
{
    FrontEnd *front_end = g_new(FrontEnd, 1);
    *front_end = (FrontEnd){.base = base,
                            .resolved = *resolved,
                            .calls = resolved->endpoint.transport == TRANSPORT_TCP_LISTEN,
                            .user_end = -1,
                            .events = events,
                            .links = g_array_new(false, false, sizeof(ServedLink)),
                            .peers = g_ptr_array_new(),
                            .idle_peers = g_ptr_array_new_with_free_func(peer_free),
                            .outage_timer = evtimer_new(base, on_outage, front_end)};
    if (front_end->calls)
        front_end->resolved.endpoint.transport = TRANSPORT_TCP;
    if (resolved->endpoint.transport == TRANSPORT_SERIAL)
        front_end->calls = g_file_test(resolved->endpoint.host, G_FILE_TEST_EXISTS);
    return front_end;
}

void front_end_free(FrontEnd *front_end)
{
    shut(front_end);
    if (front_end->user_end >= 0) {
        unlink(front_end->resolved.endpoint.host);
        close(front_end->user_end);
    }
    event_free(front_end->outage_timer);
    g_ptr_array_unref(front_end->peers);
    g_ptr_array_unref(front_end->idle_peers);
    g_array_unref(front_end->links);
    g_free(front_end);
}
