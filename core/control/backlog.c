#include "control/backlog.h"

#include "link/clock.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <poll.h>

bool backlog_is_full(struct bufferevent *connection)
{
    return evbuffer_get_length(bufferevent_get_output(connection)) > BACKLOG_MOST_BYTES;
}

Nanos backlog_deadline(void)
{
    return clock_now() + NANOS_PER_SECOND / 2;
}

void backlog_flush(struct bufferevent *connection, Nanos deadline)
{
    struct evbuffer *output = bufferevent_get_output(connection);
    struct pollfd socket = {.fd = bufferevent_getfd(connection), .events = POLLOUT};
    evbuffer_unfreeze(output, true);
    while (evbuffer_get_length(output) && poll(&socket, 1, MAX(deadline - clock_now(), 0) / NANOS_PER_MILLI) > 0 &&
           evbuffer_write(output, socket.fd) > 0) {
    }
    evbuffer_freeze(output, true);
}
