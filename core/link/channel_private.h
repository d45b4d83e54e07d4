/* What a channel's parts share: its life, what comes in, and what goes out. */
#pragma once

#include "link/channel.h"
#include "link/clock.h"
#include "link/neighbour_filter.h"

#include <event2/event.h>

typedef struct SentDatagrams SentDatagrams;

struct Channel {
    const ChannelEvents *events;
    void *context;
    const ResolvedEndpoint *resolved; /* where it connects, sends or takes connections; otherwise NULL */
    bool stream, serial;
    int socket; /* -1 between connections */
    struct event *readable, *writable, *timer;
    struct event *listener; /* NULL unless it takes connections */
    bool refusal_told;
    Address heard; /* the sender of the newest datagram */

    bool up, down_told;
    const char *failure; /* why the connection must end; the loop sees to that */
    size_t attempt;      /* the index of the address being tried */

    Arrivals arrivals;
    uint32_t drops; /* the socket's own count, as far as it has been told of */
    uint32_t drops_at_last_look;

    NeighbourFilter *filter; /* NULL without channel_expect_frames, and once it has ended */
    bool was_nearly_full;    /* the socket's buffer, since it was last empty; certain only with a filter */

    GQueue waiting; /* messages that have not wholly left */
    size_t backlog; /* the bytes of them that have not */
    /* Bytes, over all connections: so far, when this connection began, and at the last withdrawn message's end. */
    uint64_t written, first_out, withdrawn;
    SentDatagrams *sent; /* NULL without channel_report_unreachable */

    CaptureWriter *capture;
    CaptureEnd here, there;
    ChannelCounters counters;
};

/* Ends a connection on the loop's next pass. `why` must be static. */
void channel_break(Channel *channel, const char *why);
void channel_capture(Channel *channel, CaptureItem item);

void channel_read_stream(Channel *channel);
void channel_read_datagrams(Channel *channel);
/* Empties a socket that overflowed before anyone read it. */
void channel_forget_overflow(Channel *channel);

uint32_t channel_count_drops(const Channel *channel);
/* Around each read of datagrams, as the buffer may fill between the two. The second is true if something was lost at an
 * unknown place among the messages. */
void channel_look_before_read(Channel *channel);
bool channel_look_after_read(Channel *channel, const struct mmsghdr *messages, int count);
/* Tells of a loss between these times, if the count of drops has risen. */
void channel_notice_drops(Channel *channel, uint32_t drops, Nanos from, Nanos to);
void channel_tell_loss(Channel *channel, Nanos from, Nanos to);

/* Sends what waits, as far as the socket takes it. */
void channel_write(Channel *channel);
/* Forgets what waits. With a `why`, its senders are told. */
void channel_drop_waiting(Channel *channel, const char *why);
/* For a serial port that is about to close, which would otherwise go on sending. */
void channel_drop_unsent(Channel *channel);
/* Resets the connection if the peer has still not acknowledged what was withdrawn. */
void channel_check_withdrawn(Channel *channel);
/* Blocks for the time that the peer may take over that. False if it did not acknowledge. */
bool channel_await_withdrawn(const Channel *channel);

void channel_note_sent(Channel *channel, Bytes datagram, Receipt *receipt);
void channel_forget_receipt(Channel *channel, const Receipt *receipt);
/* Takes the errors that the kernel has queued. True if the network reported any. */
bool channel_read_errors(Channel *channel);
