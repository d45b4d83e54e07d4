/* A run's ground side in virtual time: the product's runners and coordinator, with a queue of timed calls in place of
 * sockets, processes and the record. What the satellites do is up to its user. */
#pragma once

#include "procedure/runner.h"

/* Like a run's real clock, this one is far from 0. */
#define VIRTUAL_GROUND_START (INT64_C(1800000000) * NANOS_PER_SECOND)

typedef struct VirtualGround VirtualGround;

/* What stands in for one satellite's worker process. */
typedef struct {
    VirtualGround *ground;
    const Satellite *satellite;
    Runner *runner;
    uint64_t sequence;              /* of the newest command */
    bool down[SATELLITE_MAX_LINKS]; /* see virtual_ground_set_link */
    int deaths;

    /* Its user's to set. */
    void *context;
    const char *record_failure;
} VirtualWorker;

typedef struct {
    const Plan *plan;
    const RunnerPolicy *policy;
    GHashTable *cases;
    /* How long an event takes to be recorded, one after another, and an order to arrive. */
    Nanos record_delay;

    void (*transmit)(VirtualWorker *worker, int link, uint32_t id, Bytes data);
    void (*emitted)(VirtualWorker *worker, const Event *event);
    /* Optional. */
    void (*withdrawn)(VirtualWorker *worker);
    void (*recorded)(VirtualWorker *worker, const Event *event); /* gets those that have a position */
    Nanos message_delay;                                         /* between equipment and its users */
} VirtualGroundSetup;

/* Calls nothing before virtual_ground_run, so that the workers can be given their contexts. Links start as up. */
VirtualGround *virtual_ground_new(const VirtualGroundSetup *setup);
void virtual_ground_free(VirtualGround *ground);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VirtualGround, virtual_ground_free)

VirtualWorker *virtual_ground_worker(VirtualGround *ground, size_t satellite);
Nanos virtual_ground_now(const VirtualGround *ground);
/* Goes on until every satellite has finished, which gives true, or until this long after the start. */
bool virtual_ground_run(VirtualGround *ground, Nanos until);

/* After `delay`, calls `callback` with a copy of `data` that is aligned for any type. */
typedef void (*VirtualCallback)(VirtualWorker *worker, Bytes data);
void virtual_ground_schedule(VirtualWorker *worker, Nanos delay, VirtualCallback callback, Bytes data);
#define BYTES_OF(object) ((Bytes){(const uint8_t *)&(object), sizeof(object)})

/* Answers the newest command after `delay`, unless its link is down by then. */
void virtual_ground_reply(VirtualWorker *worker, Nanos delay, int link, Delivery delivery);
void virtual_ground_set_link(VirtualWorker *worker, int link, bool up, const char *why);
/* The supervisor records nothing, and so answers nothing, for this long or until the run is resumed. */
void virtual_ground_stall(VirtualGround *ground, Nanos span);
/* Kills the whole run, and resumes it from its record and its journal. A satellite that was not safe goes on too. */
void virtual_ground_resume(VirtualGround *ground);
/* Kills one satellite's worker, and starts another. */
void virtual_ground_kill_worker(VirtualWorker *worker, const char *death);
