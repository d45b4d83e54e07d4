/* One socket or serial port on an event loop, which carries bytes and knows no wire format. */
#pragma once

#include "capture/capture.h"
#include "event/event.h"
#include "link/socket.h"

#include <satrun/plugin.h>

struct event_base;

typedef struct Channel Channel;

/* Follows one message out. It is the sender's, and must stay in place until the message has left or been withdrawn. */
typedef struct {
    void *owner;
    bool confirm; /* report DELIVERY_SENT too, and not only failures */
    uint64_t end; /* the channel's own */
} Receipt;

/* All but `sent` are called from the loop alone. None may free its Channel, except `changed` when an accepted
 * connection has ended. `lost` and `turned_away` may be NULL, and so may `sent` if no receipts are used. */
typedef struct {
    /* A datagram, or the next bytes of a stream, and when they came on the run's clock. `sender` is a datagram's
     * host_number, and otherwise 0. */
    void (*received)(void *context, Bytes bytes, uint64_t sender, Nanos at);
    /* A channel starts as down, and UDP comes up on the loop's first pass. Down is also told when the first attempt to
     * connect fails. */
    void (*changed)(void *context, bool up, const char *why, Nanos at);
    /* The kernel dropped datagrams, or bytes of a serial port, that came between these times. */
    void (*lost)(void *context, Nanos from, Nanos to);
    /* DELIVERY_SENT, DELIVERY_NOT_SENT, DELIVERY_REFUSED or DELIVERY_UNKNOWN, for a message with a receipt. */
    void (*sent)(void *context, Receipt *receipt, Delivery delivery, const char *why);
    /* channel_listen has refused a connection. Only the first is told, until the next one is taken. */
    void (*turned_away)(void *context, const char *what);
} ChannelEvents;

/* Each keeps `events` and `resolved`, and takes over `socket`. */

/* Connects over TCP or opens a serial port, and again whenever it is lost. Nothing unsent is carried over to a new
 * connection. */
Channel *channel_connect(struct event_base *base, const ResolvedEndpoint *resolved, const ChannelEvents *events,
                         void *context);
/* For a TCP socket from socket_listen. It takes one connection at a time, and resets any other. */
Channel *channel_listen(struct event_base *base, int socket, const ResolvedEndpoint *resolved,
                        const ChannelEvents *events, void *context);
/* For a socket from socket_accept, or the port from serial_port_simulate. */
Channel *channel_accepted(struct event_base *base, int socket, const ChannelEvents *events, void *context);
/* For a UDP socket from socket_listen, with a NULL `to`, or from socket_sender. If the socket has already
 * overflowed, what waits in it is thrown away. Without `to` it sends to whoever it last heard. */
Channel *channel_datagrams(struct event_base *base, int socket, const ResolvedEndpoint *to, const ChannelEvents *events,
                           void *context);
void channel_free(Channel *channel);

/* For a socket from socket_sender: a message that the network reports as unreachable gets DELIVERY_REFUSED, perhaps
 * after DELIVERY_SENT, unless it has been withdrawn. */
void channel_report_unreachable(Channel *channel);
/* For each link on a broadcast or multicast socket, so that the kernel can drop the frames of other satellites. */
void channel_expect_frames(Channel *channel, SatrunSignature signature);
/* A drop at such a socket wakes nobody. This has the loop look for one on its next pass. `channel` may be NULL. */
void channel_look_for_drops(Channel *channel);
/* From now on all that passes is also written there, with secrets hidden. An empty datagram from port 0 stands for
 * dropped ones. */
void channel_record(Channel *channel, CaptureWriter *writer);

bool channel_is_up(const Channel *channel);
/* Resets a connection, or closes a serial port, on the loop's next pass. It is down from now on, until it is back. */
void channel_reconnect(Channel *channel);
/* Sends frames that stand end to end in `bytes`, one to a datagram on UDP. What the socket cannot take yet is copied
 * and follows in order. `receipt` may be NULL. The channel must be up. */
void channel_send(Channel *channel, Bytes bytes, const size_t *sizes, size_t count, Receipt *receipt);
/* The bytes that wait for the socket. */
size_t channel_backlog(const Channel *channel);
/* Sees that no more of the message leaves. If the peer has only a part of it, that takes a reset of the connection. */
void channel_withdraw(Channel *channel, Receipt *receipt);

typedef struct {
    uint64_t dropped, connections;
} ChannelCounters;

ChannelCounters channel_counters(const Channel *channel);
