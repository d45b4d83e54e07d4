/* What a worker's loop (worker.c) and its links (worker adapter.h) share. */
#pragma once

#include "capture/capture.h"
#include "run/worker.h"

typedef struct Worker Worker;
typedef struct WorkerLinks WorkerLinks;

/* A satellite in its worker. */
typedef struct {
    Worker *worker;
    const Satellite *satellite;
    size_t first_link;
    Runner *runner; /* NULL once it has finished */
    Nanos deadline;
} WorkerSatellite;

struct Worker {
    const WorkerSetup *setup;
    int socket;
    struct event_base *base;
    WorkerLinks *worker_links;
    CaptureWriter *capture;
    char *capture_name;

    WorkerSatellite *satellites;
    size_t satellite_count, unfinished;
    Nanos earliest; /* no seat's deadline is earlier */

    GByteArray *inbox, *packed;
    struct event *timer;
    Nanos timer_at;
};

/* Call it after feeding the seat's runner. */
static inline void satellite_touch(WorkerSatellite *seat)
{
    seat->deadline = runner_deadline(seat->runner);
    seat->worker->earliest = MIN(seat->worker->earliest, seat->deadline);
}

static inline void satellite_note_unsent(const WorkerSatellite *seat, int64_t attempt)
{
    seat->worker->setup->shared_state->unsent[seat - seat->worker->satellites] = attempt;
}

/* Stamps the event with the satellite and the time, and sends it. */
void satellite_emit(const WorkerSatellite *seat, Event event);
/* Leaves it to a new worker to run the cleanup. */
G_NORETURN void worker_give_up(Worker *worker, const char *why);

/* Opens the adapters and the channels. Seats must have their runners before the loop turns. */
WorkerLinks *worker_links_new(Worker *worker);
/* Closes them in good order, just before the process ends. */
void worker_links_close(WorkerLinks *worker_links);
/* For a seat that has just got its runner: tells what is already known of its links. */
void worker_links_introduce(WorkerSatellite *seat);
RunnerSender worker_links_ports(WorkerSatellite *seat);
/* Calls the adapters whose time has come, and returns when the next is due. */
Nanos worker_links_tick(WorkerLinks *worker_links, Nanos now);
/* Emits the counters of the seat's links: all of them, or those that have changed. */
void worker_links_count(WorkerSatellite *seat, bool all);
/* Withdraws the seat's last command on each link. */
void worker_links_withdraw(WorkerSatellite *seat);
