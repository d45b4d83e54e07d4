/* What a worker's loop (worker.c) and its links (hub.h) share. */
#pragma once

#include "link/capture.h"
#include "run/worker.h"

typedef struct Worker Worker;
typedef struct Wiring Wiring;

/* A satellite in its worker. */
typedef struct {
    Worker *worker;
    const Satellite *satellite;
    size_t first_route;
    Runner *runner; /* NULL once it has finished */
    Nanos deadline;
} Seat;

struct Worker {
    const WorkerSetup *setup;
    int socket;
    struct event_base *base;
    Wiring *wiring;
    CaptureWriter *capture;
    char *capture_name;

    Seat *seats;
    size_t seat_count, unfinished;
    Nanos earliest; /* no seat's deadline is earlier */

    GByteArray *inbox, *packed;
    struct event *timer;
    Nanos timer_at;
};

/* Call it after feeding the seat's runner. */
static inline void seat_touch(Seat *seat)
{
    seat->deadline = runner_deadline(seat->runner);
    seat->worker->earliest = MIN(seat->worker->earliest, seat->deadline);
}

static inline void seat_note_unsent(const Seat *seat, int64_t attempt)
{
    seat->worker->setup->vitals->unsent[seat - seat->worker->seats] = attempt;
}

/* Stamps the event with the satellite and the time, and sends it. */
void seat_emit(const Seat *seat, Event event);
/* Leaves it to a new worker to run the cleanup. */
G_NORETURN void worker_give_up(Worker *worker, const char *why);

/* Opens the adapters and the channels. Seats must have their runners before the loop turns. */
Wiring *wiring_new(Worker *worker);
/* Closes them in good order, just before the process ends. */
void wiring_close(Wiring *wiring);
/* For a seat that has just got its runner: tells what is already known of its links. */
void wiring_introduce(Seat *seat);
RunnerPorts wiring_ports(Seat *seat);
/* Calls the adapters whose time has come, and returns when the next is due. */
Nanos wiring_tick(Wiring *wiring, Nanos now);
/* Emits the counters of the seat's links: all of them, or those that have changed. */
void wiring_count(Seat *seat, bool all);
/* Withdraws the seat's last command on each link. */
void wiring_withdraw(Seat *seat);
