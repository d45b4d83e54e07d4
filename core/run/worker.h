/* A worker process: one event loop that serves a worker spec's links and drives its satellites' runners. */
#pragma once

#include "record/journal.h"
#include "run/claims.h"
#include "run/message_socket.h"
#include "run/supervisor.h"
#include "run/worker_messages.h"

typedef struct {
    bool has_sequence;
    uint64_t sequence; /* of the last command that was framed */
    char *identity;    /* of the instrument that the run uses, or NULL */
} LinkProgress;

/* What the supervisor knows of a satellite, and a new worker goes on from. */
typedef struct {
    GString *position;         /* NULL at the top */
    GString *confirmed;        /* see RunnerSetup; NULL if there is none */
    SavedVariables *variables; /* likewise */
    bool finished;
    uint32_t captures; /* the number of its newest one, or 0 */
    LinkProgress *links;
} ResumePoint;

typedef struct {
    const SupervisorSetup *run;
    Spool *spool;          /* for its traffic, or NULL */
    TrafficPolicy traffic; /* for when it is alone */
    const WorkerSpec *spec;
    Journal *journal;
    size_t ring;
    const Claims *claims;
    const MessageListener *listeners; /* for each satellite of the campaign; open for equipment that has users */
    pid_t supervisor;
    const ResumePoint *progress; /* for each satellite of the campaign */
    Reason death;                /* how the worker spec's last worker ended, or NULL */
    int deaths;
    bool only_equipment; /* it opens no adapter, as those keep killing it, and sends only cleanup for equipment */
    uint32_t culprit, earlier_culprit; /* SharedState.advancing at the last death, and at the one before */
    int64_t *unsent;                   /* SharedState.unsent at the last death */
    SharedState *shared;
} WorkerSetup;

/* The RunnerSetup of the worker spec's satellite with this index, but for its sender. */
RunnerSetup worker_runner_setup(const WorkerSetup *setup, size_t index, EventSink events);

/* `socket` leads to the supervisor. STOP_SIGNALS must be blocked. */
G_NORETURN void worker_main(const WorkerSetup *setup, int socket);
