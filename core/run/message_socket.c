#include "run/message_socket.h"

#include "codec/language.h"

#include <errno.h>
#include <event2/event.h>
#include <unistd.h>

enum { LARGEST_BACKLOG = 16 << 20, READ_SIZE = 16384, SOCKET_TYPE = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC };

struct MessageSocket {
    int descriptor;
    const MessageSocketEvents *events;
    void *context;
    struct event *readable, *writable;
    GByteArray *inbox, *outbox;
    bool flush_due;
};

bool message_listener_open(MessageListener *listener, GError **error)
{
    /* With no name, the kernel chooses one in the abstract namespace, which needs no file. */
    *listener = (MessageListener){socket(AF_UNIX, SOCKET_TYPE, 0), {.sun_family = AF_UNIX}, sizeof listener->address};
    struct sockaddr *address = (struct sockaddr *)&listener->address;
    return (listener->socket >= 0 && bind(listener->socket, address, sizeof(sa_family_t)) == 0 &&
            listen(listener->socket, SOMAXCONN) == 0 && getsockname(listener->socket, address, &listener->size) == 0) ||
           fail(error, "cannot open a socket for equipment: %s", translate_errno(errno));
}

/* False for nonsense. */
static bool take_messages(MessageSocket *socket)
{
    GByteArray *inbox = socket->inbox;
    EquipmentMessage message;
    size_t taken = 0;
    ssize_t size;
    for (; (size = equipment_message_unpack((Bytes){inbox->data + taken, inbox->len - taken}, &message)) > 0;
         taken += size)
        socket->events->message(socket->context, &message);
    g_byte_array_remove_range(inbox, 0, taken);
    return size == 0;
}

/* A short read has emptied the socket. With `to_end`, it looks for the end behind that too. */
static void read_messages(MessageSocket *socket, bool to_end)
{
    for (;;) {
        uint8_t space[READ_SIZE];
        ssize_t size = recv(socket->descriptor, space, sizeof space, 0);
        if (size < 0 && errno == EAGAIN)
            return;
        if (size > 0)
            g_byte_array_append(socket->inbox, space, size);
        if (size <= 0 || !take_messages(socket)) {
            event_del(socket->readable);
            socket->events->closed(socket->context);
            return;
        }
        if (size < READ_SIZE && !to_end)
            return;
    }
}

void message_socket_read(MessageSocket *socket)
{
    read_messages(socket, true);
}

static void on_readable(G_GNUC_UNUSED evutil_socket_t descriptor, G_GNUC_UNUSED short what, void *socket)
{
    read_messages(socket, false);
}

static void on_writable(G_GNUC_UNUSED evutil_socket_t descriptor, G_GNUC_UNUSED short what, void *socket)
{
    message_socket_flush(socket);
}

/* A name in the abstract namespace has no permissions, and whoever is at the other end can command the equipment. */
static bool is_same_user(int descriptor)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

static MessageSocket *take_over(struct event_base *base, int descriptor, const MessageSocketEvents *events,
                                void *context)
{
    if (!is_same_user(descriptor)) {
        close(descriptor);
        return NULL;
    }
    MessageSocket *socket = g_new(MessageSocket, 1);
    *socket = (MessageSocket){descriptor,
                              events,
                              context,
                              event_new(base, descriptor, EV_READ | EV_PERSIST, on_readable, socket),
                              event_new(base, descriptor, EV_WRITE, on_writable, socket),
                              g_byte_array_sized_new(1),
                              g_byte_array_new(),
                              false};
    event_add(socket->readable, NULL);
    return socket;
}

MessageSocket *message_socket_connect(struct event_base *base, const MessageListener *listener,
                                      const MessageSocketEvents *events, void *context)
{
    int descriptor = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (descriptor < 0)
        return NULL;
    if (connect(descriptor, (const struct sockaddr *)&listener->address, listener->size) == 0)
        return take_over(base, descriptor, events, context);
    close(descriptor);
    return NULL;
}

MessageSocket *message_socket_accept(struct event_base *base, const MessageListener *listener,
                                     const MessageSocketEvents *events, void *context)
{
    int descriptor = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    return descriptor < 0 ? NULL : take_over(base, descriptor, events, context);
}

void message_socket_free(MessageSocket *socket)
{
    event_free(socket->readable);
    event_free(socket->writable);
    close(socket->descriptor);
    g_byte_array_unref(socket->inbox);
    g_byte_array_unref(socket->outbox);
    g_free(socket);
}

bool message_socket_queue(MessageSocket *socket, const EquipmentMessage *message)
{
    equipment_message_pack(socket->outbox, message);
    bool is_first = !socket->flush_due;
    socket->flush_due = true;
    return is_first;
}

void message_socket_flush(MessageSocket *socket)
{
    GByteArray *outbox = socket->outbox;
    socket->flush_due = false;
    ssize_t size = outbox->len ? send(socket->descriptor, outbox->data, outbox->len, MSG_NOSIGNAL) : 0;
    bool has_failed = size < 0 && errno != EAGAIN;
    g_byte_array_remove_range(outbox, 0, MAX(size, 0));
    if (has_failed || outbox->len > LARGEST_BACKLOG) {
        /* Both ends then read to the end, and are told of that. */
        shutdown(socket->descriptor, SHUT_RDWR);
        g_byte_array_set_size(outbox, 0);
    } else if (outbox->len) {
        event_add(socket->writable, NULL);
    }
}
