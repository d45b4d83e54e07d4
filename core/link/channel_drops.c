/* What the kernel dropped before it could be read. A socket has one count for a full buffer, a wrong checksum and the
 * neighbour filter, and only the last of those is no loss. */
#include "link/channel_private.h"

#include "link/udp_errors.h"

#include <linux/sock_diag.h>

/* About what a small datagram takes of a socket's buffer. A larger one takes up to twice its size. */
enum { ROOM_FOR_A_DATAGRAM = 2048 };

void channel_tell_loss(Channel *channel, Nanos from, Nanos to)
{
    CaptureEnd end = channel->serial ? channel->there : channel->here, nobody = end;
    nobody.port = 0;
    channel_capture(channel, (CaptureItem){CAPTURE_DATAGRAM, from, nobody, end, {0}, false});
    channel_capture(channel, (CaptureItem){CAPTURE_DATAGRAM, to, nobody, end, {0}, false});
    if (channel->events->lost)
        channel->events->lost(channel->context, from, to);
}

void channel_notice_drops(Channel *channel, uint32_t drops, Nanos from, Nanos to)
{
    int32_t more = (int32_t)(drops - channel->drops);
    if (more <= 0)
        return;
    channel->drops = drops;
    channel->counters.dropped += more;
    channel_tell_loss(channel, from, to);
}

typedef struct {
    uint32_t counts[SK_MEMINFO_VARS];
} SocketMemory;

static SocketMemory socket_memory(int socket)
{
    SocketMemory memory = {0};
    getsockopt(socket, SOL_SOCKET, SO_MEMINFO, memory.counts, &(socklen_t){sizeof memory.counts});
    return memory;
}

uint32_t channel_count_drops(const Channel *channel)
{
    return socket_memory(channel->socket).counts[SK_MEMINFO_DROPS];
}

/* The `count` messages have just been read. */
static void look_at_buffer(Channel *channel, const struct mmsghdr *messages, int count)
{
    SocketMemory memory = socket_memory(channel->socket);
    size_t used = memory.counts[SK_MEMINFO_RMEM_ALLOC];
    for (int slot = 0; slot < count; slot++)
        used += MAX(ROOM_FOR_A_DATAGRAM, 2 * messages[slot].msg_len);
    channel->was_nearly_full |= used > (size_t)memory.counts[SK_MEMINFO_RCVBUF] / 4 * 3;
    channel->drops_at_last_look = memory.counts[SK_MEMINFO_DROPS];
}

/* An IPv6 socket may take IPv4 datagrams too. */
static bool may_have_had_errors(int socket)
{
    return !udp_is_free_of_errors(AF_INET) ||
           (socket_local_address(socket).any.sa_family == AF_INET6 && !udp_is_free_of_errors(AF_INET6));
}

void channel_look_before_read(Channel *channel)
{
    if (channel->filter)
        look_at_buffer(channel, NULL, 0);
}

bool channel_look_after_read(Channel *channel, const struct mmsghdr *messages, int count)
{
    uint32_t before = channel->drops_at_last_look;
    look_at_buffer(channel, messages, count);
    uint32_t drops = channel->drops_at_last_look;
    if (channel->filter && drops != channel->drops && !channel->was_nearly_full &&
        neighbour_filter_explains_drops(channel->filter))
        channel->drops = drops;
    /* Without a filter, Linux may find a wrong checksum only as it is read, and does not say where in the batch. */
    return drops != before && drops != channel->drops && may_have_had_errors(channel->socket);
}
