#include "link/channel_private.h"

#include "link/serial_port.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

static const struct timeval RETRY_DELAY = {0, 200000};
/* The kernel's own retries of a connection grow too far apart. */
static const struct timeval ATTEMPT_TIME = {0, 800000};

static void on_readable(evutil_socket_t socket, short what, void *context);
static void on_writable(evutil_socket_t socket, short what, void *context);

static void adopt(Channel *channel, int socket)
{
    struct event_base *base = event_get_base(channel->timer);
    channel->socket = socket;
    channel->arrivals.lead = clock_read().lead;
    channel->readable = event_new(base, socket, EV_READ | EV_PERSIST, on_readable, channel);
    channel->writable = event_new(base, socket, EV_WRITE, on_writable, channel);
}

static void close_socket(Channel *channel)
{
    if (channel->socket < 0)
        return;
    event_free(channel->readable);
    event_free(channel->writable);
    if (channel->serial)
        channel_drop_unsent(channel);
    close(channel->socket);
    channel->socket = -1;
}

static void come_up(Channel *channel)
{
    /* In a traffic file the link's address always stands for the front end, as if satrun had connected to it. */
    Address local = channel->serial || channel->listener ? (Address){.v4.sin_family = AF_INET}
                                                         : socket_local_address(channel->socket);
    channel->here = capture_end(&local.any);
    if (channel->resolved)
        channel->there = capture_end(&channel->resolved->addresses[channel->attempt].any);
    channel->up = true;
    channel->down_told = false;
    channel->first_out = channel->written;
    event_add(channel->readable, NULL);

    Nanos now = clock_now();
    if (channel->stream) {
        channel->counters.connections++;
        channel_capture(channel, (CaptureItem){CAPTURE_OPENED, now, channel->here, channel->there, {0}, false});
    }
    channel->events->changed(channel->context, true, NULL, now);
}

static void tell_down(Channel *channel, const char *why)
{
    if (channel->down_told)
        return;
    channel->down_told = true;
    g_autofree char *text =
        channel->resolved ? g_strdup_printf("%s: %s", channel->resolved->endpoint.text, why) : g_strdup(why);
    channel->events->changed(channel->context, false, text, clock_now());
}

static void end_connection(Channel *channel)
{
    const char *why = g_steal_pointer(&channel->failure);
    close_socket(channel);
    channel->up = false;
    channel->attempt = 0;
    channel_capture(channel, (CaptureItem){CAPTURE_CLOSED, clock_now(), channel->here, channel->there, {0}, false});
    channel_drop_waiting(channel, why);
    if (channel->resolved && !channel->listener)
        evtimer_add(channel->timer, &RETRY_DELAY);
    tell_down(channel, why);
}

static void end_attempt(Channel *channel, const char *why)
{
    close_socket(channel);
    channel->attempt = (channel->attempt + 1) % channel->resolved->count;
    if (channel->attempt == 0)
        tell_down(channel, why);
    evtimer_add(channel->timer, channel->attempt ? &(struct timeval){0} : &RETRY_DELAY);
}

static void start_attempt(Channel *channel)
{
    int socket = socket_connect(&channel->resolved->addresses[channel->attempt]);
    if (socket < 0) {
        end_attempt(channel, translate_errno(errno));
        return;
    }
    adopt(channel, socket);
    event_add(channel->writable, &ATTEMPT_TIME);
}

static void open_port(Channel *channel)
{
    const char *why;
    int port = serial_port_open(&channel->resolved->endpoint, &why);
    if (port < 0) {
        end_attempt(channel, why);
        return;
    }
    adopt(channel, port);
    channel->drops = serial_port_losses(port);
    come_up(channel);
}

static bool may_call(const Endpoint *endpoint, const Address *peer)
{
    if (!endpoint->caller)
        return true;
    ResolvedEndpoint caller;
    endpoint_spell_out(&caller, &(Endpoint){.host = endpoint->caller, .text = endpoint->caller});
    CaptureEnd wanted = capture_end(&caller.addresses[0].any), found = capture_end(&peer->any);
    return memcmp(wanted.address, found.address, sizeof found.address) == 0;
}

static void turn_away(Channel *channel, int socket, const Address *peer, const char *why)
{
    close(socket);
    if (channel->refusal_told || !channel->events->turned_away)
        return;
    channel->refusal_told = true;
    g_autofree char *address = address_text(peer);
    g_autofree char *what =
        g_strdup_printf(_("%s refused a connection from %s: %s"), channel->resolved->endpoint.text, address, why);
    channel->events->turned_away(channel->context, what);
}

static void on_caller(evutil_socket_t listener, G_GNUC_UNUSED short what, void *context)
{
    Channel *channel = context;
    /* A front end that closes and connects again at once must wait until the old connection has been read to its end.
     */
    if (channel->up && (channel->failure || poll(&(struct pollfd){channel->socket, POLLRDHUP, 0}, 1, 0) > 0))
        return;
    Address peer = {0};
    int socket = socket_accept(listener, &peer);
    if (socket < 0)
        return;
    socket_prepare_for_commands(socket);
    if (!may_call(&channel->resolved->endpoint, &peer)) {
        turn_away(channel, socket, &peer, _("that is not the host in 'from'"));
    } else if (channel->up) {
        turn_away(channel, socket, &peer, _("a front end is connected already"));
    } else {
        channel->refusal_told = false;
        adopt(channel, socket);
        come_up(channel);
    }
}

/* 0 once it is connected, or why it is not. */
static int attempt_outcome(const Channel *channel)
{
    int cause = 0;
    Address peer = {0}, local = socket_local_address(channel->socket);
    getsockopt(channel->socket, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    if (cause)
        return cause;
    if (getpeername(channel->socket, &peer.any, &(socklen_t){sizeof peer}) != 0)
        return ETIMEDOUT;
    /* With nobody listening on a local port, the kernel may pick that very port for us, and connect it to itself. */
    CaptureEnd here = capture_end(&local.any), there = capture_end(&peer.any);
    return here.port == there.port && memcmp(here.address, there.address, sizeof here.address) == 0 ? ECONNREFUSED : 0;
}

static void on_writable(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    Channel *channel = context;
    if (channel->up) {
        channel_write(channel);
        return;
    }
    int cause = attempt_outcome(channel);
    if (cause)
        end_attempt(channel, translate_errno(cause));
    else
        come_up(channel);
}

static void on_readable(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    Channel *channel = context;
    channel_read_errors(channel);
    if (channel->stream)
        channel_read_stream(channel);
    else
        channel_read_datagrams(channel);
}

static void on_timer(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    Channel *channel = context;
    if (channel->failure) {
        end_connection(channel);
    } else if (channel->up && channel->serial) {
        channel_write(channel);
    } else if (channel->up) {
        channel_check_withdrawn(channel);
    } else if (channel->listener) {
        tell_down(channel, _("no front end has connected"));
    } else if (channel->serial && channel->socket < 0) {
        open_port(channel);
    } else if (channel->socket < 0) {
        start_attempt(channel);
    } else {
        come_up(channel);
        on_readable(channel->socket, EV_READ, channel);
    }
}

static Channel *channel_new(struct event_base *base, const ResolvedEndpoint *resolved, const ChannelEvents *events,
                            void *context)
{
    Channel *channel = g_new(Channel, 1);
    *channel = (Channel){.events = events, .context = context, .resolved = resolved, .socket = -1};
    channel->timer = evtimer_new(base, on_timer, channel);
    event_active(channel->timer, EV_TIMEOUT, 0);
    return channel;
}

Channel *channel_connect(struct event_base *base, const ResolvedEndpoint *resolved, const ChannelEvents *events,
                         void *context)
{
    Channel *channel = channel_new(base, resolved, events, context);
    channel->stream = true;
    channel->serial = resolved && resolved->endpoint.transport == TRANSPORT_SERIAL;
    return channel;
}

Channel *channel_listen(struct event_base *base, int socket, const ResolvedEndpoint *resolved,
                        const ChannelEvents *events, void *context)
{
    Channel *channel = channel_connect(base, resolved, events, context);
    channel->listener = event_new(base, socket, EV_READ | EV_PERSIST, on_caller, channel);
    event_add(channel->listener, NULL);
    /* The front end gets as long as an attempt to connect, before the link is told to be down. */
    evtimer_del(channel->timer);
    evtimer_add(channel->timer, &ATTEMPT_TIME);
    return channel;
}

Channel *channel_accepted(struct event_base *base, int socket, const ChannelEvents *events, void *context)
{
    Channel *channel = channel_connect(base, NULL, events, context);
    channel->serial = isatty(socket);
    adopt(channel, socket);
    return channel;
}

Channel *channel_datagrams(struct event_base *base, int socket, const ResolvedEndpoint *to, const ChannelEvents *events,
                           void *context)
{
    Channel *channel = channel_new(base, to, events, context);
    adopt(channel, socket);
    /* A worker that died may have left one, whose drops would count as lost. */
    neighbour_filter_detach(socket);
    channel_forget_overflow(channel);
    return channel;
}

void channel_expect_frames(Channel *channel, SatrunSignature signature)
{
    if (!channel->filter)
        channel->filter = neighbour_filter_new(channel->socket);
    neighbour_filter_expect(channel->filter, signature);
}

void channel_look_for_drops(Channel *channel)
{
    if (channel && channel->up && channel->filter)
        event_active(channel->readable, EV_READ, 0);
}

void channel_free(Channel *channel)
{
    if (!channel)
        return;
    if (channel->stream && !channel->serial && channel_is_up(channel) && g_queue_is_empty(&channel->waiting) &&
        channel_await_withdrawn(channel))
        socket_reset_on_close(channel->socket, false);
    close_socket(channel);
    channel_drop_waiting(channel, NULL);
    if (channel->listener) {
        int listener = event_get_fd(channel->listener);
        event_free(channel->listener);
        close(listener);
    }
    event_free(channel->timer);
    g_clear_pointer(&channel->filter, neighbour_filter_free);
    g_free(channel->sent);
    g_free(channel);
}

void channel_record(Channel *channel, CaptureWriter *writer)
{
    channel->capture = writer;
}

ChannelCounters channel_counters(const Channel *channel)
{
    return channel->counters;
}
