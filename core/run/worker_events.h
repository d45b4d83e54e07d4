/* Passes a worker's events on, and decides when an ordinary command may leave. */
#pragma once

#include "run/worker_private.h"

/* Passes on an event that has its satellite and its time. */
void satellite_pass_on(WorkerSatellite *own, const Event *event);
/* The same, after giving it those. */
void satellite_emit(WorkerSatellite *own, Event event);

/* Call it between turns. Returns when it is due again. */
Nanos worker_events_advance(Worker *worker, Nanos now);
/* Waits until all events are in the journal, and ends the process. */
G_NORETURN void worker_exit(Worker *worker, int status);
/* Leaves it to a new worker to run the cleanup. */
G_NORETURN void worker_give_up(Worker *worker, const char *why);
/* Once the supervisor has died: brings the worker's traffic to the disk from now on. */
void worker_store_traffic(Worker *worker);
