#include "run/worker_equipment.h"

#include "link/clock.h"
#include "run/equipment_capture.h"

#include <event2/event.h>

#define RECONNECT_AFTER (50 * NANOS_PER_MILLI)
/* A message that a command has left carries its own time. It waits this long for the answer, which saves a wake-up. */
#define AWAIT_ANSWER NANOS_PER_MILLI

/* A user's first message says who it is: a MESSAGE_CONNECTED with its index as the id. */
enum { NOBODY = -1 };

typedef struct {
    WorkerSatellite *own;
    int peer;
    MessageSocket *socket; /* NULL while a user is not connected */
    struct event *retry;   /* a user's */
    uint64_t number;       /* equipment's: rises with each that it accepts */

} Connection;

struct WorkerEquipment {
    GHashTable *by_peer; /* to Connection */
    uint64_t accepted;
    size_t open_count; /* of equipment's connections, with those that have not said who they are */
};

static Connection *connection_to(const WorkerSatellite *own, size_t peer)
{
    return g_hash_table_lookup(own->equipment->by_peer, GSIZE_TO_POINTER(peer));
}

static const MessageListener *listener_of(const Worker *worker, size_t equipment)
{
    return &worker->setup->listeners[equipment];
}

static void feed(const Connection *connection, EquipmentMessage *message)
{
    WorkerSatellite *own = connection->own;
    bool is_evidence = message->kind == MESSAGE_PACKET;
    if (is_evidence && own->worker->setup->deaths >= DEATHS_TO_IGNORE_TELEMETRY)
        return;
    runner_message(own->runner, connection->peer, message, is_evidence ? message->at : clock_now());
    if (own->worker->capture && !own->satellite->is_equipment)
        equipment_capture_write(own->worker->capture, own->satellite,
                                &own->worker->setup->run->campaign->satellites[connection->peer], message);

    satellite_touch(own);
}

static void feed_change(const Connection *connection, EquipmentMessageKind kind)
{
    feed(connection, &(EquipmentMessage){kind, .at = clock_now()});
}

static void flush(Worker *worker)
{
    for (guint i = 0; i < worker->unflushed->len; i++)
        message_socket_flush(worker->unflushed->pdata[i]);
    g_ptr_array_set_size(worker->unflushed, 0);
    worker->flush_at = NANOS_NEVER;
}

static Nanos tell(void *context, size_t peer, const EquipmentMessage *message)
{
    WorkerSatellite *own = context;
    const Connection *connection = connection_to(own, peer);
    if (!connection || !connection->socket)
        return -1;
    Nanos now = clock_now();
    if (message_socket_queue(connection->socket, message))
        g_ptr_array_add(own->worker->unflushed, connection->socket);
    own->worker->flush_at = MIN(own->worker->flush_at, message->kind == MESSAGE_LEFT ? now + AWAIT_ANSWER : 0);
    if (message->kind == MESSAGE_COMMAND) {
        satellite_note_unsent(own, 0);
        flush(own->worker);
    }
    return now;
}

EquipmentPost worker_equipment_post(WorkerSatellite *own)
{
    own->equipment = g_new(WorkerEquipment, 1);
    *own->equipment = (WorkerEquipment){.by_peer = g_hash_table_new(NULL, NULL)};
    return (EquipmentPost){own, tell};
}

Nanos worker_equipment_advance(Worker *worker, Nanos now)
{
    if (now >= worker->flush_at || worker->ending)
        flush(worker);
    return worker->flush_at;
}

static void close_connection(Connection *connection)
{
    Worker *worker = connection->own->worker;
    g_ptr_array_remove_fast(worker->unflushed, connection->socket);
    g_clear_pointer(&connection->socket, message_socket_free);
    worker->connection_count--;

    /* All workers end at a takeover, and that is no failure of the equipment. */
    if (connection->peer != NOBODY && !journal_head(worker->setup->journal)->taken_over)
        feed_change(connection, MESSAGE_GONE);
}

static void on_message(void *connection, EquipmentMessage *message)
{
    feed(connection, message);
}

static void retry_soon(const Connection *connection)
{
    struct timeval span = clock_span(RECONNECT_AFTER);
    evtimer_add(connection->retry, &span);
}

static void on_equipment_closed(void *connection)
{
    close_connection(connection);
    retry_soon(connection);
}

static void connect_to_equipment(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    static const MessageSocketEvents EVENTS = {on_message, on_equipment_closed};
    Connection *connection = context;
    Worker *worker = connection->own->worker;
    connection->socket =
        message_socket_connect(worker->base, listener_of(worker, connection->peer), &EVENTS, connection);
    if (!connection->socket) {
        retry_soon(connection);
        return;
    }
    worker->connection_count++;
    tell(connection->own, connection->peer,
         &(EquipmentMessage){MESSAGE_CONNECTED, .id = connection->own->satellite->index});
    feed_change(connection, MESSAGE_CONNECTED);
}

static void on_user_closed(void *context)
{
    Connection *connection = context;
    WorkerEquipment *equipment = connection->own->equipment;
    if (connection->peer != NOBODY)
        g_hash_table_remove(equipment->by_peer, GINT_TO_POINTER(connection->peer));
    equipment->open_count--;
    close_connection(connection);
    g_free(connection);
}

/* A user connects again only once its earlier connection has ended, but that may not have been read yet. */
static void on_user_message(void *context, EquipmentMessage *message)
{
    Connection *connection = context, *other;
    if (connection->peer == NOBODY && message->kind == MESSAGE_CONNECTED) {
        if ((other = connection_to(connection->own, message->id)) && other->number < connection->number)
            message_socket_read(other->socket);
        if (connection_to(connection->own, message->id))
            return;
        connection->peer = (int)message->id;
        g_hash_table_insert(connection->own->equipment->by_peer, GINT_TO_POINTER(connection->peer), connection);
    }
    if (connection->peer != NOBODY)
        feed(connection, message);
}

static void accept_user(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    static const MessageSocketEvents EVENTS = {on_user_message, on_user_closed};
    WorkerSatellite *own = context;
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){own, NOBODY, .number = ++own->equipment->accepted};
    connection->socket =
        message_socket_accept(own->worker->base, listener_of(own->worker, own->satellite->index), &EVENTS, connection);
    if (!connection->socket) {
        g_free(connection);
        return;
    }
    own->equipment->open_count++;
    own->worker->connection_count++;
    message_socket_read(connection->socket);
}

static void tell_position(WorkerSatellite *own, size_t user, const char *position, bool is_last)
{
    runner_message(own->runner, user,
                   &(EquipmentMessage){MESSAGE_POSITION, .detail = is_last, .data = equipment_message_data(position)},
                   clock_now());
    satellite_touch(own);
}

void worker_equipment_open(WorkerSatellite *own)
{
    const Satellite *satellite = own->satellite;
    Worker *worker = own->worker;
    for (size_t i = 0; i < satellite->equipment_count; i++) {
        Connection *connection = g_new(Connection, 1);
        *connection = (Connection){own, (int)satellite->equipment[i].equipment->index,
                                   .retry = evtimer_new(worker->base, connect_to_equipment, connection)};
        g_hash_table_insert(own->equipment->by_peer, GINT_TO_POINTER(connection->peer), connection);
        connect_to_equipment(-1, 0, connection);
    }
    for (size_t i = 0; i < satellite->user_count; i++) {
        const ResumePoint *progress = &worker->setup->progress[satellite->users[i]->index];
        tell_position(own, satellite->users[i]->index, progress->position ? progress->position->str : NULL,
                      progress->finished);
    }
    if (satellite->user_count)
        event_add(event_new(worker->base, listener_of(worker, satellite->index)->socket, EV_READ | EV_PERSIST,
                            accept_user, own),
                  NULL);
}

void worker_equipment_note_finish(Worker *worker, const Event *finished)
{
    FOR_EACH_SATELLITE (own, worker)
        if (own->satellite->is_equipment)
            tell_position(own, finished->satellite, finished->position, true);
}

bool worker_equipment_has_users(const WorkerSatellite *own)
{
    return own->equipment->open_count > 0;
}

void worker_equipment_let_go(WorkerSatellite *own)
{
    flush(own->worker);
    for (size_t i = 0; own->runner && i < own->satellite->equipment_count; i++) {
        Connection *connection = connection_to(own, own->satellite->equipment[i].equipment->index);
        event_del(connection->retry);
        if (!connection->socket)
            continue;
        g_clear_pointer(&connection->socket, message_socket_free);
        own->worker->connection_count--;
    }
}
