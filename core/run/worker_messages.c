#include "run/worker_messages.h"

#include "event/pack.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

ssize_t post_receive(int socket, GByteArray *inbox)
{
    static uint8_t space[1 << 16];
    ssize_t size = recv(socket, space, sizeof space, MSG_DONTWAIT);
    if (size > 0)
        g_byte_array_append(inbox, space, size);
    return size;
}

bool post_deliver(GByteArray *inbox, EventSink sink)
{
    size_t taken = 0;
    ssize_t size = 0;
    for (Event event;
         taken < inbox->len && (size = event_unpack((Bytes){inbox->data + taken, inbox->len - taken}, &event)) > 0;
         taken += size)
        sink.emit(sink.context, &event);
    g_byte_array_remove_range(inbox, 0, taken);
    return size >= 0;
}

Event post_from_order(const Order *order)
{
    return (Event){.kind = EVENT_ORDER,
                   .satellite = order->satellite,
                   .row = order->kind,
                   .number = order->question,
                   .expected = order->subject,
                   .name = order->user,
                   .text = order->reason};
}

Order post_to_order(const Event *event)
{
    return (Order){(OrderKind)event->row, event->satellite, event->number, event->expected, event->name, event->text};
}

void post_flush(SharedState *shared_state, int socket)
{
    size_t size = shared_state->end - shared_state->start;
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, shared_state->outbox + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            _exit(EXIT_FAILURE);
        done += MAX(sent, 0);
    }
    shared_state->start = shared_state->end;
}

void post_queue(SharedState *shared_state, int socket, Bytes bytes)
{
    while (bytes.size > 0) {
        if (shared_state->end - shared_state->start == sizeof shared_state->outbox)
            post_flush(shared_state, socket);
        size_t used = shared_state->end - shared_state->start,
               part = MIN(bytes.size, sizeof shared_state->outbox - used);
        memcpy(shared_state->outbox + used, bytes.data, part);
        /* The worker may be killed between any two stores. */
        atomic_signal_fence(memory_order_release);
        shared_state->end += part;
        bytes = (Bytes){bytes.data + part, bytes.size - part};
    }
}

Bytes post_unsent(const SharedState *shared_state, uint64_t received)
{
    /* A plugin may have written over the offsets. */
    if (received < shared_state->start || received > shared_state->end ||
        shared_state->end - shared_state->start > sizeof shared_state->outbox)
        return (Bytes){shared_state->outbox, 0};
    return (Bytes){shared_state->outbox + (received - shared_state->start), shared_state->end - received};
}
