/* What the supervisor's life (supervisor.c), its flow of events (relay.c) and its orders (orders.c) share. */
#pragma once

#include "procedure/coordinator.h"
#include "run/claims.h"
#include "run/worker_manager.h"

enum { STOP_SIGNAL_COUNT = 2 };

struct Supervisor {
    SupervisorSetup setup;
    const char *traffic_folder;
    Topology *topology;
    Claims *claims;
    int stamps;
    struct event_base *base;
    struct event *settler, *watchdog, *signals[STOP_SIGNAL_COUNT];

    WorkerManagerEvents manager_events;
    GPtrArray *managers;
    WorkerManager **manager_of; /* by satellite */
    ResumePoint *progress;
    size_t busy_managers;
    Coordinator *coordinator;
    GArray *observers;

    RecordWriter *record;
    GError *record_failure;
    bool resumed;

    /* Since the last commit. */
    GByteArray *taken, *showing;
    GArray *intents;
    GPtrArray *posted;

    /* The question about the whole run that is open, if `choices` is set. */
    Choices choices;
    int64_t question;
    Choice choice;

    GHashTable *aborted; /* in earlier sittings: GINT_TO_POINTER of a satellite, or of NO_SATELLITE for all */
    GString *stopped;    /* why, or NULL */
    Nanos signalled_at;
    GString *undone; /* set by a second signal */
    int undone_satellite;
};

static inline size_t satellite_count(const Supervisor *supervisor)
{
    return supervisor->setup.campaign->satellite_count;
}

/* A `context` is the Supervisor. */

/* Adds an event to the open group, which the loop will settle. */
void relay_take(void *context, const Event *event);
/* The same for an event of the whole run, at this moment. */
void relay_announce(Supervisor *supervisor, Event event);
/* Queues an order for the workers that it concerns. */
void relay_order(void *context, int satellite, const Order *order);
/* Commits the group, answers its intents, and shows it. The loop calls it after reading all the workers that were
 * ready, so that their intents share one commit. */
void relay_settle(void *context);

void relay_note_position(ResumePoint *progress, const char *position);
void relay_note_confirmed(ResumePoint *progress, const Event *event);
void relay_note_intent(Supervisor *supervisor, const Event *intent);
/* The first reason stands. */
void relay_note_stop(Supervisor *supervisor, Reason why);

void orders_take_signals(Supervisor *supervisor);
/* For the record's events of these kinds. A kill may have come between an abort and the satellites' stopping. */
#define RECALLED_KINDS (EVENT_BIT(EVENT_QUESTION) | EVENT_BIT(EVENT_ORDER) | EVENT_BIT(EVENT_RUN_ENDED))
void orders_recall(Supervisor *supervisor, const Event *event);
void orders_repeat_aborts(Supervisor *supervisor);
