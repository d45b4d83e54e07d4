/* What passes between the supervisor and a worker: packed events on a socket pair, and a little shared memory.
 * A worker sends its events. It gets orders, and the answers to its intents, in the shape of events too. */
#pragma once

#include "event/event.h"
#include "plugin/active_plugin.h"

#include <sys/types.h>

/* Appends what waits in the socket, up to a limit, and never blocks. Returns as `recv` does. */
ssize_t messages_receive(int socket, GByteArray *inbox);
/* Takes the whole events out of `inbox`. False if it holds something else. */
bool messages_deliver(GByteArray *inbox, EventSink sink);

/* Shared, so that the supervisor can still read it when the worker has died. */
typedef struct {
    ActivePlugin active_plugin;
    volatile uint32_t beats;
    volatile uint32_t advancing; /* 1 more than the index of the satellite whose runner is being advanced, or 0 */
    char last_words[1024];       /* why the worker gave up, or "" */

    /* The worker's stream of events, from offset `start` to `end`. */
    volatile uint64_t start, end;
    uint8_t outbox[1 << 16];

    volatile int64_t unsent[]; /* RunnerSetup.unsent, for each of the worker spec's satellites */
} SharedState;

/* For the worker. Both wait for the supervisor if they must, and end the process if that is gone. */
void messages_queue(SharedState *shared, int socket, Bytes bytes);
void messages_flush(SharedState *shared, int socket);
/* For the supervisor: what a dead worker had queued beyond the `received` bytes that came through the socket. */
Bytes messages_unsent(const SharedState *shared, uint64_t received);
