/* The supervisor's side of a worker: starts it, reads its events, sends it orders, and replaces it if it dies or hangs.
 */
#pragma once

#include "run/worker.h"

typedef struct WorkerManager WorkerManager;

typedef struct {
    void *context;
    /* Takes an event, and must note it in the satellite's ResumePoint at once. */
    void (*take)(void *context, const Event *event);
    /* The worker manager has no worker left, and will start none. */
    void (*done)(void *context);
} WorkerManagerEvents;

/* `setup` is copied, and its members from `death` on are the worker manager's to set. `events` is kept. */
WorkerManager *worker_manager_new(struct event_base *base, const WorkerSetup *setup, const WorkerManagerEvents *events);
/* Kills the worker, if there is one. */
void worker_manager_free(WorkerManager *manager);

void worker_manager_start(WorkerManager *manager);
/* Takes the events that the worker has put in the journal. */
void worker_manager_read(WorkerManager *manager);
/* Whether the worker is to wake the supervisor for each event but EVENT_HEARD, and not only for urgent ones. */
void worker_manager_ask_for_calls(WorkerManager *manager, bool wanted);
/* Queues a message for the worker. True if it is the first since worker_manager_flush. */
bool worker_manager_post(WorkerManager *manager, const Event *message);
void worker_manager_flush(WorkerManager *manager);
/* Call it once a second. Seconds in which the supervisor itself stood still then do not count against a worker. */
void worker_manager_watch(WorkerManager *manager);
/* Ends the worker at once, and gives up all that its satellites had left to do. */
void worker_manager_abandon(WorkerManager *manager, Reason why);
