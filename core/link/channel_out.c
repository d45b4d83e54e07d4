/* Writing. A message leaves once, whole and in order, or its sender learns that it did not. */
#include "link/channel_private.h"

#include "link/serial_port.h"
#include "plugin/secrets.h"

#include <errno.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char RESET[] = N_("the front end did not take a command in time, so the connection was reset");
/* Longer than a peer may put off its acknowledgement. */
static const struct timeval ACKNOWLEDGEMENT_TIME = {0, 600000};
/* Nothing tells when a serial port has sent its last byte. */
static const struct timeval LOOK_AT_PORT = {0, 2000};

/* What is left of a message. */
typedef struct {
    Bytes bytes;
    const size_t *sizes;
    size_t count;
    bool begun;
    Receipt *receipt;
    const uint8_t *shown; /* the same bytes with secrets hidden, since a write may end inside one; or NULL */
} Message;

static void tell(Channel *channel, const Message *message, Delivery delivery, const char *why)
{
    if (message->receipt && (delivery != DELIVERY_SENT || message->receipt->confirm))
        channel->events->sent(channel->context, message->receipt, delivery, why);
}

/* With a `why`, the sender is told. */
static void give_up(Channel *channel, const Message *message, const char *why)
{
    channel->backlog -= message->bytes.size;
    if (why)
        tell(channel, message, message->begun ? DELIVERY_UNKNOWN : DELIVERY_NOT_SENT, why);
}

/* SIOCOUTQNSD: the bytes that the kernel has not sent. SIOCOUTQ: those that the peer has not acknowledged. */
static size_t held_by_kernel(const Channel *channel, unsigned long request)
{
    int size = 0;
    ioctl(channel->socket, channel->serial ? TIOCOUTQ : request, &size);
    return size;
}

/* Writes a datagram, or as much of a stream as fits. */
static bool write_part(Channel *channel, Message *message)
{
    Nanos now = channel->capture ? clock_now() : 0;
    const struct sockaddr *to = channel->stream     ? NULL
                                : channel->resolved ? &channel->resolved->addresses[0].any
                                                    : &channel->heard.any;
    ssize_t size = channel->serial
                       ? write(channel->socket, message->bytes.data, message->bytes.size)
                       : sendto(channel->socket, message->bytes.data, to ? *message->sizes : message->bytes.size,
                                MSG_NOSIGNAL, to, to ? sizeof(Address) : 0);
    if (size < 0)
        return false;
    CaptureKind kind = to ? CAPTURE_DATAGRAM : CAPTURE_STREAM;
    CaptureEnd here = channel->here;
    if (to) /* this tells a command from telemetry */
        here.port = 0;
    Bytes shown = {message->shown ? message->shown : message->bytes.data, size};
    channel_capture(channel, (CaptureItem){kind, now, here, channel->there, shown, false});
    if (message->shown)
        message->shown += size;
    if (channel->sent)
        channel_note_sent(channel, (Bytes){message->bytes.data, size}, message->receipt);
    channel->written += size;
    channel->backlog -= size;
    message->begun = true;
    message->bytes = (Bytes){message->bytes.data + size, message->bytes.size - size};
    if (to) {
        message->sizes++;
        message->count--;
    }
    if (message->receipt)
        message->receipt->end = channel->written;
    return true;
}

/* True once the message is done with, for better or worse. */
static bool write_message(Channel *channel, Message *message)
{
    for (bool failed_before = false; message->bytes.size > 0;) {
        if (write_part(channel, message)) {
            failed_before = false;
            continue;
        }
        int cause = errno;
        if (cause == EAGAIN)
            return false;
        /* The error may be that of an earlier datagram, even one that found no room in the queue. Nothing has left. */
        if (channel->sent && (channel_read_errors(channel) || !failed_before)) {
            failed_before = true;
            continue;
        }
        if (channel->stream)
            channel_break(channel, translate_errno(cause));
        else
            give_up(channel, message, translate_errno(cause));
        return !channel->stream;
    }
    /* This machine answers at once, and its refusal then comes first. */
    channel_read_errors(channel);
    if (channel->stream && message->receipt && message->receipt->confirm && held_by_kernel(channel, SIOCOUTQNSD) > 0)
        return false;
    tell(channel, message, DELIVERY_SENT, NULL);
    return true;
}

/* In one block, for g_free. */
static Message *copy_message(const Message *message)
{
    size_t sizes = message->count * sizeof(size_t);
    Message *copy = g_malloc(sizeof *copy + sizes + message->bytes.size * (message->shown ? 2 : 1));
    *copy = *message;
    copy->sizes = memcpy(copy + 1, message->sizes, sizes);
    copy->bytes.data = memcpy((uint8_t *)(copy + 1) + sizes, message->bytes.data, message->bytes.size);
    if (message->shown)
        copy->shown = memcpy((uint8_t *)(copy + 1) + sizes + message->bytes.size, message->shown, message->bytes.size);
    return copy;
}

static void write_later(Channel *channel)
{
    const Message *first = g_queue_peek_head(&channel->waiting);
    if (channel->serial && first->bytes.size == 0)
        evtimer_add(channel->timer, &LOOK_AT_PORT);
    else
        event_add(channel->writable, NULL);
}

void channel_send(Channel *channel, Bytes bytes, const size_t *sizes, size_t count, Receipt *receipt)
{
    g_autofree uint8_t *shown = channel->capture ? secrets_hide(bytes) : NULL;
    Message message = {bytes, sizes, count, false, receipt, shown};
    channel->backlog += bytes.size;
    if (receipt) {
        receipt->end = 0;
        channel_forget_receipt(channel, receipt);
    }
    if (g_queue_is_empty(&channel->waiting) && write_message(channel, &message))
        return;
    g_queue_push_tail(&channel->waiting, copy_message(&message));
    write_later(channel);
}

size_t channel_backlog(const Channel *channel)
{
    return channel->backlog;
}

void channel_write(Channel *channel)
{
    for (Message *message; !channel->failure && (message = g_queue_pop_head(&channel->waiting)); g_free(message))
        if (!write_message(channel, message)) {
            g_queue_push_head(&channel->waiting, message);
            write_later(channel);
            return;
        }
}

void channel_drop_waiting(Channel *channel, const char *why)
{
    for (Message *message; (message = g_queue_pop_head(&channel->waiting)); g_free(message))
        give_up(channel, message, why);
}

static int has_receipt(const void *message, const void *receipt)
{
    return ((const Message *)message)->receipt != receipt;
}

void channel_withdraw(Channel *channel, Receipt *receipt)
{
    GList *item = g_queue_find_custom(&channel->waiting, receipt, has_receipt);
    if (item) {
        give_up(channel, item->data, NULL);
        g_free(item->data);
        g_queue_delete_link(&channel->waiting, item);
    }
    channel_forget_receipt(channel, receipt);
    uint64_t end = receipt->end;
    receipt->end = 0;
    if (!channel->stream || !channel_is_up(channel) || end <= channel->first_out)
        return;
    if (item || end > channel->written - held_by_kernel(channel, SIOCOUTQNSD)) {
        channel_break(channel, RESET);
        if (channel->serial)
            channel_drop_unsent(channel);
        return;
    }
    if (channel->serial)
        return;
    /* It is on its way, and a reset would cost other satellites their replies. But if it was lost, the kernel would go
     * on sending it for minutes. */
    channel->withdrawn = MAX(channel->withdrawn, end);
    evtimer_add(channel->timer, &ACKNOWLEDGEMENT_TIME);
}

void channel_drop_unsent(Channel *channel)
{
    /* Not without need: on a pseudo-terminal this also takes back what has been told as sent. */
    if (channel->failure || !g_queue_is_empty(&channel->waiting) || held_by_kernel(channel, TIOCOUTQ) > 0)
        serial_port_drop_output(channel->socket);
}

static bool holds_withdrawn(const Channel *channel)
{
    return channel->withdrawn > channel->written - held_by_kernel(channel, SIOCOUTQ);
}

void channel_check_withdrawn(Channel *channel)
{
    if (holds_withdrawn(channel))
        channel_break(channel, RESET);
}

bool channel_await_withdrawn(const Channel *channel)
{
    enum { LOOK_MICROSECONDS = 5000 };
    for (long waited = 0; waited < ACKNOWLEDGEMENT_TIME.tv_usec && holds_withdrawn(channel);
         waited += LOOK_MICROSECONDS)
        g_usleep(LOOK_MICROSECONDS);
    return !holds_withdrawn(channel);
}
