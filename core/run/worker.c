/* A worker goes round one loop: read what has come, advance the runners that are due, sleep.
 *
 *     started --> serving --> the run has ended: status 0
 *                    |------> it gave up, crashed or hung: the supervisor starts another, which runs the cleanup
 *                    `------> the supervisor has died: holding --> nothing is left to hold, or a resume takes over
 *
 * Each of its files calls only those below it:
 *
 *     worker_links_setup, worker_hold
 *     worker_links, worker_equipment
 *     worker_turns
 *     worker_events
 *     worker_crash
 *
 * What must hold:
 * - A runner is advanced to a time only after all that came before that time has been fed to it.
 * - While it serves, it waits for no other process, and for no disk.
 * - A command leaves only once its intent is in the journal. If a cleanup command's does not fit, the journal says so.
 * - No satellite's deadline is earlier than `earliest`. */
#include "capture/parts.h"
#include "event/pack.h"
#include "link/clock.h"
#include "run/traffic.h"
#include "run/worker_equipment.h"
#include "run/worker_events.h"
#include "run/worker_hold.h"
#include "run/worker_links_setup.h"

#include <errno.h>
#include <event2/event.h>
#include <malloc.h>
#include <stdio.h>

#define BEAT_PERIOD NANOS_PER_SECOND
#define COUNTER_PERIOD (60 * NANOS_PER_SECOND)
/* By then the first packets, which may be held for their sender's sake, have been freed. */
enum { SHRINKS_BEFORE_TRIM = 2 };
/* libevent may take no more ready sockets than this in one pass. */
enum { SOCKETS_IN_A_PASS = 32 };

/* Only the satellite that the worker died in loses its cleanup row. If the row then killed it in another satellite too,
 * the rest would fare no better. */
static int deaths_of(const WorkerSetup *setup, const Satellite *satellite)
{
    uint32_t self = satellite->index + 1;
    bool spreads = setup->culprit && setup->earlier_culprit && setup->culprit != setup->earlier_culprit;
    bool blamed = self == setup->culprit || (spreads && self != setup->earlier_culprit);
    return blamed ? setup->deaths : MIN(setup->deaths, DEATHS_TO_PASS_OVER_A_ROW - 1);
}

RunnerSetup worker_runner_setup(const WorkerSetup *setup, size_t index, EventSink events)
{
    const Satellite *satellite = setup->spec->satellites->pdata[index];
    const GString *position = setup->progress[satellite->index].position;
    const GString *confirmed = setup->progress[satellite->index].confirmed;
    return (RunnerSetup){.plan = setup->run->plan,
                         .satellite = satellite,
                         .policy = setup->run->policy,
                         .events = events,
                         .cases = setup->run->cases ? setup->run->cases[satellite->index] : NULL,
                         .position = position ? position->str : NULL,
                         .confirmed = confirmed ? confirmed->str : NULL,
                         .variables = setup->progress[satellite->index].variables,
                         .finished = setup->progress[satellite->index].finished,
                         .death = setup->death,
                         .unsent = setup->unsent[index],
                         .deaths = deaths_of(setup, satellite)};
}

static void on_runner_event(void *context, const Event *event)
{
    WorkerSatellite *own = context;

    if (event->kind == EVENT_FINISHED)
        worker_links_count(own, true);
    /* Where the protocol has no reply, a command counts as sent although the kernel may still be repeating it. */
    if (event->kind == EVENT_RESULT && !verdict_is_clean(event->result.verdict) &&
        event->result.delivery == DELIVERY_SENT)
        worker_links_withdraw(own);
    satellite_pass_on(own, event);
    worker_hold_note(own, event);
}

static int compare_satellite(const void *index, const void *own)
{
    return *(const int *)index - (int)((const WorkerSatellite *)own)->satellite->index;
}

static void on_message(void *context, const Event *message)
{
    Worker *worker = context;
    WorkerSatellite *own = bsearch(&message->satellite, worker->satellites, worker->satellite_count,
                                   sizeof(WorkerSatellite), compare_satellite);
    worker->ending |= message->kind == EVENT_RUN_ENDED;
    if (message->kind == EVENT_FINISHED)
        worker_equipment_note_finish(worker, message);
    if (!own || !own->runner || message->kind == EVENT_FINISHED)
        return;
    if (message->kind == EVENT_COMMITTED)
        runner_committed(own->runner, message->committed.failure);
    else
        runner_order(own->runner, &message->order, clock_now());
    satellite_touch(own);
}

/* Whether it read anything. */
static bool read_messages(Worker *worker)
{
    uint8_t space[4096];
    ssize_t size = recv(worker->socket, space, sizeof space, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN))
        worker_hold_begin(worker);
    if (size > 0 && !event_unpack_all(g_byte_array_append(worker->inbox, space, size), (EventSink){on_message, worker}))
        worker_give_up(worker, _("the worker could not read its supervisor's orders"));
    return size > 0;
}

static void on_supervisor(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    read_messages(context);
}

static void sleep_until(Worker *worker, Nanos due, Nanos now)
{
    if (due > now)
        clock_wake_by(&worker->alarm, due);
    event_base_loop(worker->base, due > now ? EVLOOP_ONCE : EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

/* Feeds in all that came before `now`, then advances the runners that are due. */
static void take_turn(Worker *worker, Nanos now)
{
    for (size_t i = 0; i < worker->links->channel_count; i++)
        channel_look_for_drops(worker->links->channels[i].channel);
    for (size_t pass = 0;
         pass <= (worker->setup->spec->channels->len + worker->connection_count + 1) / SOCKETS_IN_A_PASS; pass++)
        event_base_loop(worker->base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
    SharedState *shared = worker->setup->shared;
    worker->earliest = NANOS_NEVER;
    FOR_EACH_SATELLITE (own, worker) {
        if (own->deadline <= now) {
            g_assert(own->runner && !shared->advancing);
            shared->advancing = own->satellite->index + 1;
            runner_advance(own->runner, now);
            shared->advancing = 0;
            shared->beats++;
            own->deadline = runner_deadline(own->runner);
        }
        worker->earliest = MIN(worker->earliest, own->deadline);
    }
}

static void serve(Worker *worker)
{
    SharedState *shared = worker->setup->shared;

    uint64_t shrinks = 0;
    for (Nanos shrunk_at = clock_now(), count_at = shrunk_at + COUNTER_PERIOD;; shared->beats++) {
        Nanos now = clock_now(), due = now + BEAT_PERIOD;
        const Nanos times[] = {worker_links_tick(worker->links, now), worker_hold_advance(worker, now),
                               worker_events_advance(worker, now)};
        for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
            due = MIN(due, times[i]);
        Nanos flush_at = worker_equipment_advance(worker, now);
        due = MIN(due, flush_at);
        if (worker->earliest <= now)
            take_turn(worker, now);
        else if (!worker->ending)
            sleep_until(worker, MIN(worker->earliest, due), clock_now());
        else
            return;
        if (now >= shrunk_at + BEAT_PERIOD && worker->setup->spool) {
            shrunk_at = now;
            spool_shrink(worker->setup->spool);
            if (++shrinks == SHRINKS_BEFORE_TRIM)
                malloc_trim(0);
        }
        if (now >= count_at) {
            count_at = now + COUNTER_PERIOD;
            FOR_EACH_SATELLITE (own, worker)
                if (satellite_is_running(own))
                    worker_links_count(own, false);
        }
    }
}

/* Each worker of a worker spec has a capture of its own. */
static void open_capture(Worker *worker)
{
    g_autofree char *stem = traffic_stem(worker->setup->spec);
    uint32_t number = worker->setup->progress[worker->satellites[0].satellite->index].captures + 1;
    worker->capture_name = capture_name(stem, number);
    worker->capture = capture_writer_new(worker->setup->spool, number);
}

static void add_satellites(Worker *worker)
{
    const GPtrArray *satellites = worker->setup->spec->satellites;
    worker->satellite_count = satellites->len;
    worker->satellites = g_new(WorkerSatellite, satellites->len);
    for (size_t i = 0, links = 0; i < satellites->len; i++) {
        const Satellite *satellite = satellites->pdata[i];
        worker->satellites[i] = (WorkerSatellite){worker, satellite, links, .deadline = NANOS_NEVER};
        links += satellite->link_count;
    }
}

static void start_runners(Worker *worker)
{
    FOR_EACH_SATELLITE (own, worker) {

        RunnerSetup setup =
            worker_runner_setup(worker->setup, own - worker->satellites, (EventSink){on_runner_event, own});
        setup.sender = worker_links_sender(own);
        setup.post = worker_equipment_post(own);
        worker_links_announce_capture(own);
        g_autoptr(GError) error = NULL;
        own->runner = runner_new(&setup, clock_now(), &error);
        if (!own->runner && setup.finished)
            continue;
        if (!own->runner)
            worker_give_up(worker, error->message);
        worker_links_introduce(own);
        worker_equipment_open(own);
        satellite_touch(own);

        worker->setup->shared->beats++;
    }
}

void worker_main(const WorkerSetup *setup, int socket)
{
    Worker worker = {.setup = setup, .socket = socket, .earliest = NANOS_NEVER};
    worker.journal = journal_writer_new(setup->journal, setup->ring);
    active_plugin_place(&setup->shared->active_plugin);
    worker.base = clock_new_loop_with_alarm(&worker.alarm);
    if (!worker.base)
        worker_give_up(&worker, _("the worker could not make its event loop"));
    worker.inbox = g_byte_array_new();
    worker.unflushed = g_ptr_array_new();

    worker.from_supervisor = event_new(worker.base, socket, EV_READ | EV_PERSIST, on_supervisor, &worker);
    event_add(worker.from_supervisor, NULL);
    add_satellites(&worker);
    worker_hold_prepare(&worker);

    if (setup->spool)
        open_capture(&worker);
    worker.links = worker_links_new(&worker);
    start_runners(&worker);

    /* Orders that were given before the start hold from the first row on. */
    while (read_messages(&worker)) {
    }
    serve(&worker);

    FOR_EACH_SATELLITE (own, &worker)
        if (own->runner)
            runner_end_watch(own->runner, clock_now());
    worker_links_close(worker.links);

    fflush(stdout);
    worker_exit(&worker, EXIT_SUCCESS);
}
