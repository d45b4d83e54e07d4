/* A worker process: one event loop that serves a worker spec's links and drives its satellites' runners. */
#pragma once

#include "run/supervisor.h"
#include "run/topology.h"
#include "run/worker_messages.h"

/* The name of the notes that say where a link's traffic is kept, and of the alarm if it is not. */
#define TRAFFIC_NOTE "traffic"
/* With a link's name: the alarm for its telemetry connection, where that does not carry its commands too. */
#define TELEMETRY_ALARM "telemetry of link "

/* The last command that was framed on a link. */
typedef struct {
    bool known;
    uint64_t sequence;
} LastCommand;

/* How far a worker spec's workers withdraw from what may be killing them. See RunnerSetup.deaths. */
enum { DEATHS_TO_IGNORE_TELEMETRY = 2, DEATHS_TO_IGNORE_REPLIES = 3, DEATHS_TO_PASS_OVER_A_ROW = 3 };

/* What the supervisor knows of a satellite, and a new worker goes on from. */
typedef struct {
    GString *position; /* NULL at the top */
    GString *learnt;   /* see RunnerSetup; NULL if there is none */
    bool finished;
    LastCommand *commands; /* for each link */
} Progress;

typedef struct {
    const SupervisorSetup *run;
    const char *traffic_folder; /* or NULL */
    const WorkerSpec *worker_spec;
    const Progress *progress; /* for each satellite of the campaign */
    const char *death;        /* how the worker spec's last worker ended, or NULL */
    int deaths;
    uint32_t culprit, earlier_culprit; /* SharedState.advancing at the last death, and at the one before */
    int64_t *unsent;                   /* SharedState.unsent at the last death */
    SharedState *shared_state;
} WorkerSetup;

/* The RunnerSetup of the worker spec's satellite with this index, but for its ports. */
RunnerSetup worker_runner_setup(const WorkerSetup *setup, size_t seat, EventSink events);

/* `socket` leads to the supervisor. The process ends with status 0 once all its satellites have finished. */
G_NORETURN void worker_main(const WorkerSetup *setup, int socket);
