/* A worker process: one event loop that serves a station's links and drives its satellites' runners. */
#pragma once

#include "run/layout.h"
#include "run/post.h"
#include "run/supervisor.h"

/* The last command that was framed on a link. */
typedef struct {
    bool known;
    uint64_t sequence;
} LastCommand;

/* What the supervisor knows of a satellite, and a new worker goes on from. */
typedef struct {
    GString *position; /* NULL at the top */
    bool finished;
    LastCommand *commands; /* for each link */
} Progress;

typedef struct {
    const SupervisorSetup *run;
    const char *traffic_folder; /* or NULL */
    const Station *station;
    const Progress *progress; /* for each satellite of the campaign */
    const char *death;        /* how the station's last worker ended, or NULL */
    int deaths;
    Vitals *vitals;
} WorkerSetup;

/* The RunnerSetup of one of the station's satellites, but for its ports. */
RunnerSetup worker_runner_setup(const WorkerSetup *setup, const Satellite *satellite, EventSink events);

/* `socket` leads to the supervisor. The process ends with status 0 once all its satellites have finished. */
G_NORETURN void worker_main(const WorkerSetup *setup, int socket);
