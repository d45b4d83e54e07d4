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
    WorkerLinks *links;
    CaptureWriter *capture;
    char *capture_name;

    WorkerSatellite *satellites;
    size_t satellite_count, unfinished;
    Nanos earliest; /* no member's deadline is earlier */

    GByteArray *inbox, *packed;
    struct event *timer;
    Nanos timer_at;
};

/* Call it after feeding the member's runner. */
static inline void satellite_touch(WorkerSatellite *member)
{
    member->deadline = runner_deadline(member->runner);
    member->worker->earliest = MIN(member->worker->earliest, member->deadline);
}

static inline void satellite_note_unsent(const WorkerSatellite *member, int64_t attempt)
{
    member->worker->setup->shared->unsent[member - member->worker->satellites] = attempt;
}

/* Stamps the event with the satellite and the time, and sends it. */
void satellite_emit(const WorkerSatellite *member, Event event);
/* Leaves it to a new worker to run the cleanup. */
G_NORETURN void worker_give_up(Worker *worker, const char *why);

/* Opens the adapters and the channels. Seats must have their runners before the loop turns. */
WorkerLinks *worker_links_new(Worker *worker);
/* Closes them in good order, just before the process ends. */
void worker_links_close(WorkerLinks *links);
/* For a member that has just got its runner: tells what is already known of its links. */
void worker_links_introduce(WorkerSatellite *member);
/* Before that: says where their traffic is kept. */
void worker_links_announce_capture(WorkerSatellite *member);
RunnerSender worker_links_sender(WorkerSatellite *member);
/* Calls the adapters whose time has come, and returns when the next is due. */
Nanos worker_links_tick(WorkerLinks *links, Nanos now);
/* Emits the counters of the member's links: all of them, or those that have changed. */
void worker_links_count(WorkerSatellite *member, bool all);
/* Withdraws the member's last command on each link. */
void worker_links_withdraw(WorkerSatellite *member);
