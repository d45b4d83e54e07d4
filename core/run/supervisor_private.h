/* The supervisor's state, for the files that make it up. Each calls only those below it:
 *
 *     supervisor    from its start to its end
 *     takeover      from an earlier sitting's record, journal and workers
 *     orders        from the operator
 *     relay         events to the record and the observers, and orders to the workers */
#pragma once

#include "procedure/coordinator.h"
#include "record/committer.h"
#include "run/stop_signals.h"
#include "run/traffic.h"
#include "run/worker_manager.h"

/* The orders of earlier sittings that still hold for a satellite. */
typedef struct {
    bool aborted, aborted_before; /* the second: when the last sitting began */
    char *paused_by;              /* or NULL */
} EarlierOrders;

/* Events that share a commit. Without a committer they are appended at once, since a resume must commit those of the
 * journal's tail before there is anyone to show them to. */
typedef struct {
    GByteArray *events;
    size_t appended;   /* so many of those bytes are with the record's writer already */
    int64_t to_append; /* the number of the others, of kinds that are recorded */
    GArray *intents;   /* the satellites that wait for the commit */
    bool has_verdict;
} EventGroup;

struct Supervisor {
    SupervisorSetup setup;
    TrafficPolicy traffic_policy;
    Traffic *traffic; /* NULL unless it is kept */
    Topology *topology;
    Claims *claims;
    MessageListener *listeners; /* by satellite */
    int stamps;
    struct event_base *base;
    bool base_handed_over;
    struct event *settle_soon, *poll, *watchdog, *signals[STOP_SIGNAL_COUNT];

    WorkerManagerEvents manager_events;
    GPtrArray *managers;
    WorkerManager **manager_of; /* by satellite */
    ResumePoint *progress;
    size_t busy_managers;
    Coordinator *coordinator;
    GArray *observers;

    RecordWriter *record;
    GError *record_failure;
    Committer *committer;    /* while there are workers, which may need the supervisor however long the disk takes */
    struct event *committed; /* on its descriptor */
    bool is_committing;
    Journal *journal;
    size_t unfinished; /* satellites, without equipment */

    EventGroup open, closed; /* the second is being committed, or is empty */
    GPtrArray *posted;

    bool has_news; /* an event other than EVENT_HEARD has been taken */
    int quiet_looks;

    /* The question about the whole run that is open, if `choices` is set. */
    Choices choices;
    int64_t question;
    Choice choice;
    char *answered_by;

    EarlierOrders *earlier; /* by satellite */
    GString *stopped;       /* why, or NULL */
    Nanos signalled_at;
    GString *undone; /* set by a second signal */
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
/* Sends the orders, commits the group, answers its intents, and shows it. The loop calls it after reading all the
 * workers that were ready, so that their intents share one commit. */
void relay_settle(Supervisor *supervisor);
/* Between these, relay_settle waits for no disk: the loop does the rest when the commit has ended. The second waits. */
void relay_begin_background(Supervisor *supervisor);
void relay_end_background(Supervisor *supervisor);

/* Keeps the satellite's ResumePoint up to date, but for `finished`. */
void relay_note_progress(Supervisor *supervisor, const Event *event);
/* The first reason stands. */
void relay_note_stop(Supervisor *supervisor, Reason why);

void orders_take_signals(Supervisor *supervisor);
/* For the record's events. A kill may have come between an abort and the satellites' stopping. */
void orders_recall(Supervisor *supervisor, const Event *event);
void orders_repeat(Supervisor *supervisor);

/* Takes the satellites and the ports. With `all` false, leaves out those that an earlier worker still has. */
bool takeover_claim(Supervisor *supervisor, bool all, GError **error);
