#include "run/worker_events.h"

#include "link/clock.h"
#include "run/traffic.h"
#include "run/worker_crash.h"

#include <sys/socket.h>
#include <unistd.h>

/* A supervisor that records nothing for this long passes on no pause either, so only cleanup is sent. */
#define LONGEST_LAG NANOS_PER_SECOND
#define RETRY_AFTER NANOS_PER_MILLI
/* Beyond this, rows that send nothing wait too. */
enum { MOST_BYTES_OUTSIDE_THE_RING = 1 << 20 };

/* Something or somebody waits for these. The supervisor finds the others at its next look. */
static const EventKinds URGENT_KINDS = EVENT_BIT(EVENT_SYNC) | EVENT_BIT(EVENT_LOCK) | EVENT_BIT(EVENT_QUESTION) |
                                       EVENT_BIT(EVENT_STOPPED) | EVENT_BIT(EVENT_FINISHED);
/* A later one says as much. */
static const EventKinds DISPENSABLE_KINDS = EVENT_BIT(EVENT_HEARD) | EVENT_BIT(EVENT_VALUE);

/* The mark tells silence from a file that was cut. */
static void mark_evidence(const Worker *worker, Nanos at)
{
    CaptureEnd nobody = capture_end((struct sockaddr *)&(struct sockaddr_in){.sin_family = AF_INET});
    capture_write(worker->capture, &(CaptureItem){CAPTURE_DATAGRAM, at + 1, .from = nobody, .to = nobody});
}

/* Half of the ring is kept for cleanup. */
static bool may_send(Worker *worker, Nanos now)
{
    return journal_writer_lag(worker->journal, now) < LONGEST_LAG && !worker->alone &&
           !journal_writer_has_filled(worker->journal, 2);
}

static void answer_intents(WorkerSatellite *own)
{
    for (; own->unanswered; own->unanswered--)
        runner_committed(own->runner, (Reason){0});
}

static void take_intent(WorkerSatellite *own, const Event *event)
{
    Worker *worker = own->worker;
    worker->has_urgent_event |= intent_awaits_disk(&event->intent);
    if (event->intent.safing || intent_awaits_disk(&event->intent))
        return;
    own->unanswered++;
    if (may_send(worker, event->at))
        answer_intents(own);
    else
        worker->has_unanswered = true;
}

void satellite_pass_on(WorkerSatellite *own, const Event *event)
{
    Worker *worker = own->worker;
    EventKinds kind = EVENT_BIT(event->kind);
    if (kind & DISPENSABLE_KINDS && (worker->alone || journal_writer_has_filled(worker->journal, 2)))
        return;
    if (kind & VERDICT_EVENTS && worker->capture)
        mark_evidence(worker, event->at);
    if (event->kind == EVENT_INTENT)
        satellite_note_unsent(own, event->intent.attempt);
    journal_write(worker->journal, event);
    worker->has_urgent_event |=
        kind & URGENT_KINDS || (event->kind != EVENT_HEARD && worker->setup->shared->wants_calls);
    if (event->kind == EVENT_INTENT)
        take_intent(own, event);
}

void satellite_emit(WorkerSatellite *own, Event event)
{
    event.satellite = (int)own->satellite->index;
    event.at = event.at ? event.at : clock_now();
    satellite_pass_on(own, &event);
}

static void wake_supervisor(const Worker *worker)
{
    send(worker->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void release_runners(Worker *worker, bool answering)
{
    FOR_EACH_SATELLITE (own, worker) {
        if (!own->runner)
            continue;
        if (answering)
            answer_intents(own);
        runner_hold(own->runner, worker->is_congested);
        runner_set_cut_off(own->runner, worker->is_cut_off);
        satellite_touch(own);
    }
    worker->has_unanswered &= !answering;
}

Nanos worker_events_advance(Worker *worker, Nanos now)
{
    size_t outside = journal_writer_flush(worker->journal);
    if (worker->alone)
        return NANOS_NEVER;
    if (journal_writer_asks_for_room(worker->journal) || worker->has_urgent_event) {
        wake_supervisor(worker);
        worker->has_urgent_event = false;
    }
    bool answering = may_send(worker, now) && worker->has_unanswered;
    bool congested = outside > MOST_BYTES_OUTSIDE_THE_RING;
    bool cut_off = journal_writer_lag(worker->journal, now) >= LONGEST_LAG;
    if (answering || congested != worker->is_congested || cut_off != worker->is_cut_off) {
        worker->is_cut_off = cut_off;
        worker->is_congested = congested;
        release_runners(worker, answering);
    }
    return outside || worker->has_unanswered ? now + RETRY_AFTER : NANOS_NEVER;
}

void worker_store_traffic(Worker *worker)
{
    const WorkerSetup *setup = worker->setup;
    if (!worker->capture || worker->store)
        return;
    g_autofree char *stem = traffic_stem(setup->spec);
    TrafficPolicy share = setup->traffic;
    share.limit = (share.limit * worker->satellite_count + setup->run->campaign->satellite_count - 1) /
                  setup->run->campaign->satellite_count;
    worker->store = traffic_store_new(share);
    traffic_store_add(worker->store, setup->spool, stem);
    traffic_store_start(worker->store);
}

void worker_exit(Worker *worker, int status)
{
    while (!worker->alone && getppid() == worker->setup->supervisor && journal_writer_flush(worker->journal)) {
        wake_supervisor(worker);
        g_usleep(RETRY_AFTER / 1000);
    }
    if (worker->alone || getppid() != worker->setup->supervisor) {
        journal_writer_leave(worker->journal);
        worker_store_traffic(worker);
    }
    if (worker->store)
        traffic_store_finish(worker->store);
    if (status != EXIT_SUCCESS)
        worker_crash_resume();
    worker_crash_end_standby();
    _exit(status);
}

void worker_give_up(Worker *worker, const char *why)
{
    g_strlcpy(worker->setup->shared->last_words, why, sizeof worker->setup->shared->last_words);

    worker_exit(worker, EXIT_FAILURE);
}
