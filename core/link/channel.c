#include "link/channel_private.h"

#include <errno.h>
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
    close(channel->socket);
    channel->socket = -1;
}

static Address local_address(int socket)
{
    Address address = {0};
    getsockname(socket, &address.any, &(socklen_t){sizeof address});
    return address;
}

static void come_up(Channel *channel)
{
    Address local = local_address(channel->socket);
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
    if (channel->resolved)
        evtimer_add(channel->timer, &RETRY_DELAY);
    tell_down(channel, why);
}

static void end_attempt(Channel *channel, int cause)
{
    close_socket(channel);
    channel->attempt = (channel->attempt + 1) % channel->resolved->count;
    if (channel->attempt == 0)
        tell_down(channel, g_strerror(cause));
    evtimer_add(channel->timer, channel->attempt ? &(struct timeval){0} : &RETRY_DELAY);
}

static void start_attempt(Channel *channel)
{
    int socket = socket_connect(&channel->resolved->addresses[channel->attempt]);
    if (socket < 0) {
        end_attempt(channel, errno);
        return;
    }
    adopt(channel, socket);
    event_add(channel->writable, &ATTEMPT_TIME);
}

/* 0 once it is connected, or why it is not. */
static int attempt_outcome(const Channel *channel)
{
    int cause = 0;
    Address peer = {0}, local = local_address(channel->socket);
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
        end_attempt(channel, cause);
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
    } else if (channel->up) {
        channel_check_withdrawn(channel);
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
    return channel;
}

Channel *channel_accepted(struct event_base *base, int socket, const ChannelEvents *events, void *context)
{
    Channel *channel = channel_connect(base, NULL, events, context);
    adopt(channel, socket);
    return channel;
}

Channel *channel_datagrams(struct event_base *base, int socket, const ResolvedEndpoint *to, const ChannelEvents *events,
                           void *context)
{
    Channel *channel = channel_new(base, to, events, context);
    adopt(channel, socket);
    channel_forget_overflow(channel);
    return channel;
}

void channel_free(Channel *channel)
{
    if (!channel)
        return;
    if (channel->stream && channel_is_up(channel) && g_queue_is_empty(&channel->waiting) &&
        channel_await_withdrawn(channel))
        socket_reset_on_close(channel->socket, false);
    channel_drop_waiting(channel, NULL);
    close_socket(channel);
    event_free(channel->timer);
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
