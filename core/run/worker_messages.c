#include "run/worker_messages.h"

#include "event/pack.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

ssize_t messages_receive(int socket, GByteArray *inbox)
{
    static uint8_t space[1 << 16];
    ssize_t size = recv(socket, space, sizeof space, MSG_DONTWAIT);
    if (size > 0)
        g_byte_array_append(inbox, space, size);
    return size;
}

bool messages_deliver(GByteArray *inbox, EventSink sink)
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

void messages_flush(SharedState *shared, int socket)
{
    size_t size = shared->end - shared->start;
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, shared->outbox + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            _exit(EXIT_FAILURE);
        done += MAX(sent, 0);
    }
    shared->start = shared->end;
}

void messages_queue(SharedState *shared, int socket, Bytes bytes)
{
    while (bytes.size > 0) {
        if (shared->end - shared->start == sizeof shared->outbox)
            messages_flush(shared, socket);
        size_t used = shared->end - shared->start, part = MIN(bytes.size, sizeof shared->outbox - used);
        memcpy(shared->outbox + used, bytes.data, part);
        /* The worker may be killed between any two stores. */
        atomic_signal_fence(memory_order_release);
        shared->end += part;
        bytes = (Bytes){bytes.data + part, bytes.size - part};
    }
}

Bytes messages_unsent(const SharedState *shared, uint64_t received)
{
    /* A plugin may have written over the offsets. */
    if (received < shared->start || received > shared->end || shared->end - shared->start > sizeof shared->outbox)
        return (Bytes){shared->outbox, 0};
    return (Bytes){shared->outbox + (received - shared->start), shared->end - received};
}
