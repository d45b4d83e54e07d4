/* One end of a Unix socket that carries the messages between equipment and a user. It never waits. */
#pragma once

#include "procedure/equipment_message.h"

#include <sys/socket.h>
#include <sys/un.h>

struct event_base;

/* Where a piece of equipment's workers, one after another, take their users' connections. */
typedef struct {
    int socket; /* -1 if there is none */
    struct sockaddr_un address;
    socklen_t size;
} MessageListener;

bool message_listener_open(MessageListener *listener, GError **error);

typedef struct MessageSocket MessageSocket;

typedef struct {
    void (*message)(void *context, EquipmentMessage *message);
    /* After the last message. It may free the socket. */
    void (*closed)(void *context);
} MessageSocketEvents;

/* Each gives NULL if there is nobody, or if it is another user's process. `events` is kept. */
MessageSocket *message_socket_connect(struct event_base *base, const MessageListener *listener,
                                      const MessageSocketEvents *events, void *context);
MessageSocket *message_socket_accept(struct event_base *base, const MessageListener *listener,
                                     const MessageSocketEvents *events, void *context);
void message_socket_free(MessageSocket *socket);

/* True if it is the first since message_socket_flush. */
bool message_socket_queue(MessageSocket *socket, const EquipmentMessage *message);
/* What the socket cannot take yet follows by itself. If that grows too large, the connection is ended. */
void message_socket_flush(MessageSocket *socket);
/* Takes all that has come, without waiting for the loop. */
void message_socket_read(MessageSocket *socket);
