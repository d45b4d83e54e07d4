/* Datagrams that the network reports as unreachable. With IP_RECVERR the kernel queues each ICMP error with the start
 * of its datagram, and also fails the socket's next call with it, which then sends nothing (ip(7), udp(7)). */
#include "link/channel_private.h"

#include <errno.h>
#include <linux/errqueue.h>

enum { REMEMBERED = 64, COMPARED_BYTES = 128 };
/* Longer than a router takes to give up on a host that does not answer. */
#define REPORTED_WITHIN (10 * NANOS_PER_SECOND)

typedef struct {
    Receipt *receipt; /* NULL once its sender no longer asks */
    Nanos until;      /* no error for it comes later */
    size_t size;
    uint8_t start[COMPARED_BYTES];
} SentDatagram;

struct SentDatagrams {
    SentDatagram items[REMEMBERED];
    size_t next;
};

void channel_report_unreachable(Channel *channel)
{
    channel->sent = g_new0(SentDatagrams, 1);
    socket_queue_errors(channel->socket, &channel->resolved->addresses[0]);
    channel_read_errors(channel);
}

void channel_note_sent(Channel *channel, Bytes datagram, Receipt *receipt)
{
    SentDatagram *item = &channel->sent->items[channel->sent->next++ % REMEMBERED];
    item->receipt = receipt;
    item->until = clock_now() + REPORTED_WITHIN;
    item->size = MIN(datagram.size, COMPARED_BYTES);
    memcpy(item->start, datagram.data, item->size);
}

void channel_forget_receipt(Channel *channel, const Receipt *receipt)
{
    for (size_t i = 0; channel->sent && i < REMEMBERED; i++)
        if (channel->sent->items[i].receipt == receipt)
            channel->sent->items[i].receipt = NULL;
}

/* An error may quote little or nothing. It goes to the oldest datagram that fits, so never to a later command. */
static SentDatagram *find_quoted(SentDatagrams *sent, Bytes quote, bool *is_sure)
{
    SentDatagram *oldest = NULL;
    Nanos now = clock_now();
    *is_sure = true;
    for (size_t i = 0; i < REMEMBERED; i++) {
        SentDatagram *item = &sent->items[(sent->next + i) % REMEMBERED];
        if (item->until < now || quote.size > item->size || memcmp(item->start, quote.data, quote.size) != 0)
            continue;
        *is_sure &= !oldest || oldest->receipt == item->receipt;
        oldest = oldest ? oldest : item;
    }
    return oldest;
}

/* The errno of an ICMP error, or 0. */
static int icmp_cause(struct msghdr *message)
{
    for (struct cmsghdr *item = CMSG_FIRSTHDR(message); item; item = CMSG_NXTHDR(message, item)) {
        struct sock_extended_err error;
        if (item->cmsg_level == SOL_SOCKET || (item->cmsg_type != IP_RECVERR && item->cmsg_type != IPV6_RECVERR))
            continue;
        memcpy(&error, CMSG_DATA(item), sizeof error);
        if (error.ee_origin == SO_EE_ORIGIN_ICMP || error.ee_origin == SO_EE_ORIGIN_ICMP6)
            return (int)error.ee_errno;
    }
    return 0;
}

static void take_error(Channel *channel, int cause, Bytes quote)
{
    bool is_sure;
    SentDatagram *item = find_quoted(channel->sent, quote, &is_sure);
    if (!item || (cause != ECONNREFUSED && cause != EHOSTUNREACH && cause != ENETUNREACH && cause != EACCES))
        return;
    Receipt *receipt = item->receipt;
    item->until = 0;
    if (!receipt || !is_sure)
        return;
    channel_forget_receipt(channel, receipt);
    g_autofree char *why =
        g_strdup_printf(_("%s is unreachable: %s"), channel->resolved->endpoint.text, translate_errno(cause));
    channel->events->sent(channel->context, receipt, DELIVERY_REFUSED, why);
}

bool channel_read_errors(Channel *channel)
{
    bool any = false;
    for (int i = 0; channel->sent && i < REMEMBERED; i++) {
        uint8_t quote[COMPARED_BYTES];
        struct {
            StampSpace stamps;
            char error[CMSG_SPACE(sizeof(struct sock_extended_err) + sizeof(Address))];
        } control;
        struct msghdr message = {.msg_iov = &(struct iovec){quote, sizeof quote},
                                 .msg_iovlen = 1,
                                 .msg_control = &control,
                                 .msg_controllen = sizeof control};
        ssize_t size = recvmsg(channel->socket, &message, MSG_ERRQUEUE);
        if (size < 0)
            break;
        int cause = icmp_cause(&message);
        any |= cause != 0;
        take_error(channel, cause, (Bytes){quote, size});
    }
    return any;
}
