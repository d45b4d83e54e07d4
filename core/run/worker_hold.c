#include "run/worker_hold.h"

#include "link/clock.h"
#include "run/stop_signals.h"
#include "run/worker_crash.h"
#include "run/worker_equipment.h"
#include "run/worker_events.h"

#include <event2/event.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* A supervisor that is well gives the order within this time, and has it recorded with its user. */
#define TIME_FOR_THE_SUPERVISOR (NANOS_PER_SECOND / 2)
/* Whoever kills all of a run's processes, one by one, must not miss one that has started meanwhile. */
#define TIME_BEFORE_A_STANDBY NANOS_PER_SECOND
#define LOOK_EVERY (20 * NANOS_PER_MILLI)
#define REVIEW_EVERY NANOS_PER_SECOND

static JournalHead *journal_of(const Worker *worker)
{
    return journal_head(worker->setup->journal);
}

/* The earliest stop stands. */
static void plan_stop(Worker *worker, Nanos at, GString *why)
{
    if (at >= worker->stop_at) {
        reason_free(why);
        return;
    }
    g_clear_pointer(&worker->stop_for, reason_free);
    worker->stop_for = why;
    worker->stop_at = at;
}

static Nanos after_the_supervisor(const Worker *worker, Nanos now)
{
    return worker->alone ? now : now + TIME_FOR_THE_SUPERVISOR;
}

static void on_signal(evutil_socket_t signals, G_GNUC_UNUSED short what, void *context)
{
    Worker *worker = context;
    Nanos now = clock_now();
    struct signalfd_siginfo taken;
    if (read(signals, &taken, sizeof taken) != sizeof taken)
        return;
    if (!worker->signalled_at) {
        worker->signalled_at = now;
        plan_stop(worker, after_the_supervisor(worker, now), stop_signal_reason((int)taken.ssi_signo));
    }
    worker->ending |= worker->alone && now - worker->signalled_at > SIGNAL_ECHO;
}

static int supervisor_socket;

/* The worker may be hanging already, and so never see that its socket has closed. Nor does that close by itself while
 * one of the supervisor's threads waits for the disk. */
static void on_supervisor_death(G_GNUC_UNUSED int number)
{
    shutdown(supervisor_socket, SHUT_RD);
    worker_crash_watch();
}

void worker_hold_prepare(Worker *worker)
{
    worker->stop_at = NANOS_NEVER;
    supervisor_socket = worker->socket;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_supervisor_death, .sa_flags = SA_RESTART}, NULL);
    prctl(PR_SET_PDEATHSIG, SIGUSR1);
    journal_writer_mark(worker->journal, "worker");
    claims_mark(worker->setup->spec, worker->journal);
    /* A resume may have looked for that mark already. */
    if (getppid() != worker->setup->supervisor)
        worker_exit(worker, EXIT_FAILURE);
    worker_crash_prepare(worker->setup->journal, worker->setup->ring);
    sigset_t stop_signals;
    sigemptyset(&stop_signals);
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++)
        sigaddset(&stop_signals, STOP_SIGNALS[i]);
    int signals = signalfd(-1, &stop_signals, SFD_NONBLOCK | SFD_CLOEXEC);
    event_add(event_new(worker->base, signals, EV_READ | EV_PERSIST, on_signal, worker), NULL);
}

static bool needs_holding(const WorkerSatellite *own)
{
    return satellite_is_running(own) && (runner_has_guard(own->runner) || runner_has_cleanup(own->runner));
}

void worker_hold_begin(Worker *worker)
{
    Nanos hold = worker->setup->run->campaign->hold;
    worker->alone = true;
    worker->alone_since = clock_now();
    event_del(worker->from_supervisor);
    worker_crash_watch();
    worker_close_output();
    worker_store_traffic(worker);
    g_autoptr(GString) note = reason_add(NULL, CAUSE_HELD, words_span(hold).text);
    FOR_EACH_SATELLITE (own, worker) {
        if (!satellite_is_running(own))
            continue;
        runner_hold(own->runner, true);
        runner_set_cut_off(own->runner, true);
        satellite_touch(own);
        if (needs_holding(own))
            satellite_emit(own, (Event){EVENT_NOTE, .note = {reason_in(note)}});
    }
    plan_stop(worker, worker->alone_since + hold, reason_add(NULL, CAUSE_NOBODY_RESUMED, words_span(hold).text));
    claims_answer(worker->setup->claims, worker->setup->spec, worker->base, journal_of(worker)->folder);
}

void worker_hold_note(WorkerSatellite *own, const Event *event)
{
    Worker *worker = own->worker;
    if (event->kind == EVENT_STOPPED && event->stopped.all)
        journal_of(worker)->stops_all = event->satellite + 1;
    if (event->kind == EVENT_FINISHED)
        worker->review_at = 0;
    /* Whatever its on_fail says: nobody sees an alarm now. */
    if (worker->alone && event->kind == EVENT_RESULT && event->result.step.action == ACTION_GUARD &&
        verdict_is_failure(event->result.verdict)) {
        g_autoptr(GString) why =
            reason_add(NULL, CAUSE_GUARD_ENDED_WITH, event->result.step.label, VERDICT_NAMES[event->result.verdict]);
        runner_order(own->runner, &(Order){ORDER_ABORT, .reason = reason_in(why)}, event->at);
    }
}

static void follow_stop_of_all(Worker *worker, Nanos now)
{
    const Campaign *campaign = worker->setup->run->campaign;
    size_t number = journal_of(worker)->stops_all;
    if (worker->saw_stop_of_all || !number || number > campaign->satellite_count)
        return;
    worker->saw_stop_of_all = true;
    plan_stop(
        worker, after_the_supervisor(worker, now),
        reason_add(reason_add(NULL, CAUSE_STOPPED_ALL, campaign->satellites[number - 1].id), CAUSE_SUPERVISOR_SILENT));
}

static void stop_satellites(Worker *worker, Nanos now)
{
    worker->stop_at = NANOS_NEVER;
    FOR_EACH_SATELLITE (own, worker) {
        if (!satellite_is_running(own))
            continue;
        runner_order(own->runner, &(Order){ORDER_ABORT, .reason = reason_in(worker->stop_for)}, now);
        satellite_touch(own);
    }
}

/* Equipment stays for as long as one of its users does. */
static bool has_anything_to_hold(const Worker *worker)
{
    bool any = false;
    FOR_EACH_SATELLITE (own, worker) {
        if (!needs_holding(own))
            worker_equipment_let_go(own);
        any |= needs_holding(own) || worker_equipment_has_users(own);
    }
    return any;
}

Nanos worker_hold_advance(Worker *worker, Nanos now)
{
    follow_stop_of_all(worker, now);
    if (now >= worker->stop_at)
        stop_satellites(worker, now);
    if (!worker->alone)
        return worker->stop_at;
    worker_crash_watch();
    if (now >= worker->review_at || worker->connection_count != worker->reviewed_connections) {
        worker->review_at = now + REVIEW_EVERY;
        worker->ending |= !has_anything_to_hold(worker);
        worker->reviewed_connections = worker->connection_count;
    }
    worker->ending |= journal_of(worker)->taken_over;
    if (!worker->ending && now >= worker->alone_since + TIME_BEFORE_A_STANDBY)
        worker_crash_start_standby();
    return MIN(worker->stop_at, now + LOOK_EVERY);
}
