/* A worker's state, for the files that make it up. worker.c lists them. */
#pragma once

#include "capture/capture.h"
#include "link/clock.h"
#include "record/journal_writer.h"
#include "run/worker.h"

typedef struct Worker Worker;
typedef struct WorkerLinks WorkerLinks;
typedef struct WorkerEquipment WorkerEquipment;

/* A satellite in its worker. */
typedef struct {
    Worker *worker;
    const Satellite *satellite;
    size_t first_link;
    Runner *runner; /* NULL if it finished earlier, with a procedure that has changed since */
    Nanos deadline;
    WorkerEquipment *equipment;
    int unanswered; /* intents that are the worker's to answer */
} WorkerSatellite;

struct Worker {
    const WorkerSetup *setup;
    int socket;
    struct event_base *base;
    WorkerLinks *links;
    CaptureWriter *capture;
    char *capture_name;
    TrafficStore *store; /* once it is alone */

    WorkerSatellite *satellites;
    size_t satellite_count;
    Nanos earliest; /* no satellite's deadline is earlier */
    bool ending;

    GByteArray *inbox;
    struct event *from_supervisor;
    LoopAlarm alarm;

    /* worker_events.c */
    JournalWriter *journal;
    bool has_urgent_event, has_unanswered, is_congested, is_cut_off;

    /* worker_equipment.c */
    GPtrArray *unflushed; /* MessageSocket */
    Nanos flush_at;
    size_t connection_count;

    /* worker_hold.c */
    bool alone; /* the supervisor has died */
    Nanos alone_since;
    Nanos stop_at;      /* when the worker stops its satellites by itself */
    GString *stop_for;  /* why */
    Nanos signalled_at; /* first, or 0 */
    Nanos review_at;    /* when it next asks whether anything is left to hold */
    size_t reviewed_connections;
    bool saw_stop_of_all;
};

#define FOR_EACH_SATELLITE(own, worker) \
    for (WorkerSatellite * (own) = (worker)->satellites; (own) < (worker)->satellites + (worker)->satellite_count; \
         (own)++)

/* Whether its procedure is still going. */
static inline bool satellite_is_running(const WorkerSatellite *own)
{
    return own->runner && !runner_finished(own->runner);
}

/* Call it after feeding the satellite's runner. */
static inline void satellite_touch(WorkerSatellite *own)
{
    own->deadline = runner_deadline(own->runner);
    own->worker->earliest = MIN(own->worker->earliest, own->deadline);
}

static inline void satellite_note_unsent(const WorkerSatellite *own, int64_t attempt)
{
    own->worker->setup->shared->unsent[own - own->worker->satellites] = attempt;
}
