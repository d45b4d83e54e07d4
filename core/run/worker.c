/* A worker goes round one loop: read what has come, advance the runners that are due, pass their events on, sleep.
 *
 *     started --> serving --> all its satellites have finished: status 0
 *                    `------> it gave up, crashed or hung: the supervisor starts another, which runs the cleanup
 *
 * What must hold:
 * - A runner is advanced to a time only after all that came before that time has been fed to it.
 * - Its events reach the supervisor whole and in order, even those that a dying worker had only queued.
 * - Evidence is in the capture file before its verdict is in the record.
 * - No satellite's deadline is earlier than `earliest`. */
#include "event/pack.h"
#include "link/clock.h"
#include "run/worker_private.h"

#include <errno.h>
#include <event2/event.h>
#include <stdio.h>
#include <unistd.h>

#define BEAT_PERIOD NANOS_PER_SECOND
#define COUNTER_PERIOD (60 * NANOS_PER_SECOND)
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

RunnerSetup worker_runner_setup(const WorkerSetup *setup, size_t member, EventSink events)
{
    const Satellite *satellite = setup->spec->satellites->pdata[member];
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
                         .death = setup->death,
                         .unsent = setup->unsent[member],
                         .deaths = deaths_of(setup, satellite)};
}

void worker_give_up(Worker *worker, const char *why)
{
    g_strlcpy(worker->setup->shared->last_words, why, sizeof worker->setup->shared->last_words);
    capture_writer_free(worker->capture);
    _exit(EXIT_FAILURE);
}

static void emit(Worker *worker, const Event *event)
{
    g_byte_array_set_size(worker->packed, 0);
    event_pack(worker->packed, event);
    messages_queue(worker->setup->shared, worker->socket, (Bytes){worker->packed->data, worker->packed->len});
}

void satellite_emit(const WorkerSatellite *member, Event event)
{
    event.satellite = (int)member->satellite->index;
    event.at = event.at ? event.at : clock_now();
    emit(member->worker, &event);
}

/* The evidence reaches the file before its verdict reaches the record, with a mark that tells silence from a file that
 * was cut. A failure shows at the end of the turn. */
static void secure_evidence(const Worker *worker, const Event *event)
{
    if (!worker->capture || !(event->kind == EVENT_RESULT || event->kind == EVENT_SAMPLE ||
                              event->kind == EVENT_ALARM || event->kind == EVENT_FINISHED))
        return;
    CaptureEnd nobody = capture_end((struct sockaddr *)&(struct sockaddr_in){.sin_family = AF_INET});
    capture_write(worker->capture, &(CaptureItem){CAPTURE_DATAGRAM, event->at + 1, .from = nobody, .to = nobody});
    capture_flush(worker->capture, NULL);
}

static void on_runner_event(void *context, const Event *event)
{
    WorkerSatellite *member = context;
    if (event->kind == EVENT_INTENT)
        satellite_note_unsent(member, event->intent.attempt);
    if (event->kind == EVENT_FINISHED)
        worker_links_count(member, true);
    /* Where the protocol has no reply, a command counts as sent although the kernel may still be repeating it. */
    if (event->kind == EVENT_RESULT && !verdict_is_clean(event->result.verdict) &&
        event->result.delivery == DELIVERY_SENT)
        worker_links_withdraw(member);
    secure_evidence(member->worker, event);
    emit(member->worker, event);
}

static int compare_satellite(const void *index, const void *member)
{
    return *(const int *)index - (int)((const WorkerSatellite *)member)->satellite->index;
}

static void on_message(void *context, const Event *message)
{
    Worker *worker = context;
    WorkerSatellite *member = bsearch(&message->satellite, worker->satellites, worker->satellite_count,
                                      sizeof(WorkerSatellite), compare_satellite);
    if (!member || !member->runner)
        return;
    if (message->kind == EVENT_COMMITTED)
        runner_committed(member->runner, message->committed.failure);
    else
        runner_order(member->runner, &message->order, clock_now());
    satellite_touch(member);
}

/* Whether it read anything. */
static bool read_messages(Worker *worker)
{
    ssize_t size = messages_receive(worker->socket, worker->inbox);
    if (size == 0 || (size < 0 && errno != EAGAIN) || !messages_deliver(worker->inbox, (EventSink){on_message, worker}))
        worker_give_up(worker, "the worker lost touch with its supervisor");
    return size > 0;
}

static void on_supervisor(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    read_messages(context);
}

static void on_timer(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    Worker *worker = context;
    worker->timer_at = NANOS_NEVER;
}

/* The timer is only ever brought forward, because waking once in vain costs less than moving it for each step. */
static void sleep_until(Worker *worker, Nanos due, Nanos now)
{
    if (due < worker->timer_at) {
        struct timeval span = clock_span(due - now);
        evtimer_add(worker->timer, &span);
        worker->timer_at = due;
    }
    event_base_loop(worker->base, EVLOOP_ONCE);
}

/* Feeds in all that came before `now`, then advances the runners that are due. */
static void take_turn(Worker *worker, Nanos now)
{
    for (size_t pass = 0; pass <= (worker->setup->spec->channels->len + 1) / SOCKETS_IN_A_PASS; pass++)
        event_base_loop(worker->base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
    SharedState *shared = worker->setup->shared;
    worker->earliest = NANOS_NEVER;
    for (WorkerSatellite *member = worker->satellites; member < worker->satellites + worker->satellite_count;
         member++) {
        if (member->deadline <= now) {
            g_assert(member->runner && !shared->advancing);
            shared->advancing = member->satellite->index + 1;
            runner_advance(member->runner, now);
            shared->advancing = 0;
            shared->beats++;
            member->deadline = runner_deadline(member->runner);
            if (runner_finished(member->runner)) {
                g_clear_pointer(&member->runner, runner_free);
                member->deadline = NANOS_NEVER;
                worker->unfinished--;
            }
        }
        worker->earliest = MIN(worker->earliest, member->deadline);
    }
}

static void report_capture_failure(Worker *worker, const GError *error)
{
    g_autoptr(GString) reason = reason_add(NULL, CAUSE_TRAFFIC_NOT_KEPT, error->message);
    for (size_t i = 0; i < worker->satellite_count; i++)
        if (worker->satellites[i].runner)
            satellite_emit(&worker->satellites[i], (Event){EVENT_ALARM, .alarm = {SOURCE_CAPTURE, CAPTURE_ALARM, NULL,
                                                                                  LEVEL_ALARM, reason_in(reason)}});
}

static void serve(Worker *worker)
{
    SharedState *shared = worker->setup->shared;
    bool capturing = worker->capture;
    for (Nanos count_at = clock_now() + COUNTER_PERIOD; worker->unfinished > 0; shared->beats++) {
        Nanos now = clock_now(), tick_at = worker_links_tick(worker->links, now);
        if (worker->earliest <= now) {
            take_turn(worker, now);
            messages_flush(shared, worker->socket);
        } else {
            messages_flush(shared, worker->socket);
            sleep_until(worker, MIN(MIN(worker->earliest, tick_at), now + BEAT_PERIOD), clock_now());
        }
        if (now >= count_at) {
            count_at = now + COUNTER_PERIOD;
            for (size_t i = 0; i < worker->satellite_count; i++)
                if (worker->satellites[i].runner)
                    worker_links_count(&worker->satellites[i], false);
        }
        g_autoptr(GError) error = NULL;
        if (capturing && !(capturing = capture_flush(worker->capture, &error)))
            report_capture_failure(worker, error);
    }
}

/* Named after the worker's first satellite. A later worker of the worker spec adds a number. */
static bool open_capture(Worker *worker, GError **error)
{
    g_autofree char *stem = g_strdelimit(g_strdup(worker->satellites[0].satellite->id), "/.", '_');
    for (int number = 1;; number++) {
        g_free(worker->capture_name);
        worker->capture_name =
            number > 1 ? g_strdup_printf("%s.%d.pcap", stem, number) : g_strconcat(stem, ".pcap", NULL);
        g_autofree char *path = g_build_filename(worker->setup->traffic_folder, worker->capture_name, NULL);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return (worker->capture = capture_create(path, error));
    }
}

static void add_satellites(Worker *worker)
{
    const GPtrArray *satellites = worker->setup->spec->satellites;
    worker->satellite_count = satellites->len;
    worker->satellites = g_new(WorkerSatellite, satellites->len);
    for (size_t i = 0, links = 0; i < satellites->len; i++) {
        const Satellite *satellite = satellites->pdata[i];
        worker->satellites[i] = (WorkerSatellite){worker, satellite, links, NULL, NANOS_NEVER};
        links += satellite->link_count;
    }
}

static void start_runners(Worker *worker)
{
    for (WorkerSatellite *member = worker->satellites; member < worker->satellites + worker->satellite_count;
         member++) {
        if (worker->setup->progress[member->satellite->index].finished)
            continue;
        RunnerSetup setup =
            worker_runner_setup(worker->setup, member - worker->satellites, (EventSink){on_runner_event, member});
        setup.sender = worker_links_sender(member);
        worker_links_announce_capture(member);
        g_autoptr(GError) error = NULL;
        member->runner = runner_new(&setup, clock_now(), &error);
        if (!member->runner)
            worker_give_up(worker, error->message);
        worker_links_introduce(member);
        satellite_touch(member);
        worker->unfinished++;
        worker->setup->shared->beats++;
    }
}

void worker_main(const WorkerSetup *setup, int socket)
{
    Worker worker = {.setup = setup, .socket = socket, .earliest = NANOS_NEVER, .timer_at = NANOS_NEVER};
    active_plugin_place(&setup->shared->active_plugin);
    worker.base = clock_new_loop();
    if (!worker.base)
        worker_give_up(&worker, "the worker could not make its event loop");
    worker.inbox = g_byte_array_new();
    worker.packed = g_byte_array_new();
    worker.timer = evtimer_new(worker.base, on_timer, &worker);
    event_add(event_new(worker.base, socket, EV_READ | EV_PERSIST, on_supervisor, &worker), NULL);
    add_satellites(&worker);

    g_autoptr(GError) error = NULL;
    if (setup->traffic_folder)
        open_capture(&worker, &error);
    worker.links = worker_links_new(&worker);
    start_runners(&worker);
    if (error)
        report_capture_failure(&worker, error);
    /* Orders that were given before the start hold from the first row on. */
    while (read_messages(&worker)) {
    }
    serve(&worker);

    worker_links_close(worker.links);
    capture_writer_free(worker.capture);
    fflush(stdout);
    _exit(EXIT_SUCCESS);
}
