/* Reading. One call takes all that came before it, and little more, so that a flood cannot hold the loop. */
#include "link/channel_private.h"

#include "link/serial_port.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BATCH = 32, LARGEST_DATAGRAM = 1 << 16 };
/* Most datagrams are no larger than this. */
enum { SMALL = 1472 };

/* One for all channels. Only the pages that data has reached take memory, so a datagram's start goes to `small`, where
 * several share a page, and only its rest to `large`. */
static struct {
    struct mmsghdr messages[BATCH];
    struct iovec vectors[BATCH][2];
    Address senders[BATCH];
    StampSpace stamps[BATCH];
    uint8_t small[BATCH][SMALL];
    uint8_t large[BATCH][LARGEST_DATAGRAM];
} space;

static struct msghdr *prepare(int slot)
{
    space.vectors[slot][0] = (struct iovec){space.small[slot], SMALL};
    space.vectors[slot][1] = (struct iovec){space.large[slot] + SMALL, LARGEST_DATAGRAM - SMALL};
    space.messages[slot].msg_hdr = (struct msghdr){.msg_name = &space.senders[slot],
                                                   .msg_namelen = sizeof(Address),
                                                   .msg_iov = space.vectors[slot],
                                                   .msg_iovlen = 2,
                                                   .msg_control = &space.stamps[slot],
                                                   .msg_controllen = sizeof(StampSpace)};
    return &space.messages[slot].msg_hdr;
}

static int receive_batch(const Channel *channel)
{
    /* The kernel changes only the headers that it fills, and a stream uses the first. */
    static int used = BATCH;
    for (int slot = 0; slot < MAX(used, 1); slot++)
        prepare(slot);
    used = recvmmsg(channel->socket, space.messages, BATCH, 0, NULL);
    return used;
}

static Nanos arrival(Channel *channel, Stamps stamps, ClockReading reading)
{
    return arrivals_place(&channel->arrivals, stamps.wall ? stamps.wall : reading.now + reading.lead, reading);
}

static void hand_on(Channel *channel, int slot, size_t size, Nanos at)
{
    Bytes bytes = {size <= SMALL ? space.small[slot] : memcpy(space.large[slot], space.small[slot], SMALL), size};
    CaptureEnd from = channel->stream ? channel->there : capture_end(&space.senders[slot].any);
    if (!channel->stream)
        channel->heard = space.senders[slot];
    if (channel->filter)
        neighbour_filter_note(channel->filter, bytes, &channel->heard);
    if (channel->capture && size > 0) {
        CaptureKind kind = channel->stream ? CAPTURE_STREAM : CAPTURE_DATAGRAM;
        channel_capture(channel, (CaptureItem){kind, at, from, channel->here, bytes, false});
    }
    channel->events->received(channel->context, bytes, channel->stream ? 0 : host_number(from), at);
}

/* As recvmsg for the first slot, without a stamp. A serial port gives at most 4 kB at a time, however much waits. */
static ssize_t read_port(int port, struct msghdr *message)
{
    message->msg_controllen = 0;
    size_t total = 0;
    ssize_t size;
    do {
        size = total < SMALL ? read(port, space.small[0] + total, SMALL - total)
                             : read(port, space.large[0] + total, LARGEST_DATAGRAM - total);
        total += MAX(size, 0);
    } while (size > 0 && total < LARGEST_DATAGRAM);
    return total ? (ssize_t)total : size;
}

void channel_read_stream(Channel *channel)
{
    ClockReading start = clock_read();
    for (int left = 1, reads = 0; left > 0; reads++) {
        struct msghdr *message = prepare(0);
        ssize_t size = channel->serial ? read_port(channel->socket, message) : recvmsg(channel->socket, message, 0);
        if (size <= 0) {
            if (size == 0 || errno != EAGAIN)
                channel_break(channel, channel->serial ? _("the port has gone")
                                       : size == 0     ? _("the front end closed the connection")
                                                       : translate_errno(errno));
            return;
        }
        Nanos at = arrival(channel, socket_stamps(message), clock_read());
        if (channel->serial)
            channel_notice_drops(channel, serial_port_losses(channel->socket), at, at);
        hand_on(channel, 0, size, at);
        if (size < LARGEST_DATAGRAM) {
            arrivals_idle(&channel->arrivals, start);
            return;
        }
        /* A stream's stamps are those of its newest bytes, so it is their number that bounds the call. */
        if (reads == 0)
            ioctl(channel->socket, FIONREAD, &left);
        else
            left -= (int)size;
    }
}

void channel_read_datagrams(Channel *channel)
{
    if (channel->filter && neighbour_filter_has_ended(channel->filter))
        g_clear_pointer(&channel->filter, neighbour_filter_free);
    ClockReading start = clock_read(), reading;
    int count;
    do {
        channel_look_before_read(channel);
        count = receive_batch(channel);
        /* What is dropped after `reading` is for the next call to place. */
        bool lost_anywhere = channel_look_after_read(channel, space.messages, count);
        reading = clock_read();
        for (int slot = 0; slot < count; slot++) {
            Stamps stamps = socket_stamps(&space.messages[slot].msg_hdr);
            Nanos previous = channel->arrivals.not_before, at = arrival(channel, stamps, reading);
            if (stamps.drops)
                channel_notice_drops(channel, stamps.drops, previous, at);
            if (lost_anywhere)
                channel_tell_loss(channel, previous, at);
            hand_on(channel, slot, space.messages[slot].msg_len, at);
        }
        /* After a long backlog, its first drops would count as lost. */
        if (channel->filter && !channel->was_nearly_full)
            neighbour_filter_update(channel->filter);
    } while (count == BATCH && channel->arrivals.not_before <= start.now);
    if (count == BATCH)
        return;
    /* Only a later datagram would bring news of drops at the end of a backlog, and none may come. */
    channel_notice_drops(channel, channel->drops_at_last_look, channel->arrivals.not_before, reading.now);
    channel->was_nearly_full = false;
    arrivals_idle(&channel->arrivals, start);
}

void channel_forget_overflow(Channel *channel)
{
    if (channel_count_drops(channel) == 0)
        return;
    ClockReading start = clock_read();
    while (receive_batch(channel) == BATCH &&
           socket_stamps(&space.messages[BATCH - 1].msg_hdr).wall < start.now + start.lead) {
    }
    channel->drops = channel_count_drops(channel);
    arrivals_idle(&channel->arrivals, start);
}
