#include "run/keeper.h"

#include "link/clock.h"
#include "record/event_pack.h"
#include "run/pulse.h"

#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* From its fourth death on, a station gets a new worker only while its cleanup gets on. */
    DEATHS_WITHOUT_PROGRESS = 4,
    MOST_DEATHS = 100,
    EVENT_BUFFER = 4 << 20,
};

struct Keeper {
    struct event_base *base;
    const KeeperEvents *events;
    WorkerSetup setup;
    char *death;
    bool done;
    GByteArray *inbox, *outbox;
    bool flush_due;

    /* Of the present worker. */
    pid_t pid; /* 0 if there is none */
    int socket;
    struct event *readable, *writable;
    uint64_t received;
    Pulse pulse;
    int idle_deaths; /* workers in a row that died with no command sent and no row passed over */
    bool garbled;
};

Keeper *keeper_new(struct event_base *base, const WorkerSetup *setup, const KeeperEvents *events)
{
    Keeper *keeper = g_new(Keeper, 1);
    *keeper = (Keeper){
        .base = base, .events = events, .setup = *setup, .inbox = g_byte_array_new(), .outbox = g_byte_array_new()};
    keeper->setup.unsent = g_new0(int64_t, setup->station->satellites->len);
    return keeper;
}

static size_t seat_count(const Keeper *keeper)
{
    return keeper->setup.station->satellites->len;
}

static size_t vitals_size(const Keeper *keeper)
{
    return sizeof(Vitals) + seat_count(keeper) * sizeof(int64_t);
}

/* seat_count if there is none. */
static size_t next_unfinished(const Keeper *keeper, size_t seat)
{
    Satellite *const *satellites = (Satellite **)keeper->setup.station->satellites->pdata;
    while (seat < seat_count(keeper) && keeper->setup.progress[satellites[seat]->index].finished)
        seat++;
    return seat;
}

static bool all_finished(const Keeper *keeper)
{
    return next_unfinished(keeper, 0) == seat_count(keeper);
}

static void finish(Keeper *keeper)
{
    keeper->done = true;
    keeper->events->done(keeper->events->context);
}

static void set_death(Keeper *keeper, char *death)
{
    g_free(keeper->death);
    keeper->setup.death = keeper->death = death;
    keeper->setup.deaths++;
}

static void abandon_satellites(Keeper *keeper)
{
    for (size_t seat = 0; (seat = next_unfinished(keeper, seat)) < seat_count(keeper); seat++) {
        RunnerSetup setup =
            worker_runner_setup(&keeper->setup, seat, (EventSink){keeper->events->take, keeper->events->context});
        /* The events that follow replace the position. */
        g_autofree char *position = g_strdup(setup.position);
        setup.position = position;
        runner_abandon(&setup, clock_now());
    }
    finish(keeper);
}

static int compare_satellite(const void *index, const void *satellite)
{
    return *(const int *)index - (int)(*(const Satellite *const *)satellite)->index;
}

static void on_event(void *context, const Event *event)
{
    Keeper *keeper = context;
    const GPtrArray *satellites = keeper->setup.station->satellites;
    keeper->garbled |= event->satellite < 0 || !bsearch(&event->satellite, satellites->pdata, satellites->len,
                                                        sizeof(void *), compare_satellite);
    if (keeper->garbled)
        return;
    if (event->kind == EVENT_INTENT)
        keeper->idle_deaths = 0;
    keeper->events->take(keeper->events->context, event);
}

static void deliver(Keeper *keeper)
{
    if (!post_deliver(keeper->inbox, (EventSink){on_event, keeper}))
        keeper->garbled = true;
}

static ssize_t receive(Keeper *keeper)
{
    ssize_t size = post_receive(keeper->socket, keeper->inbox);
    if (size > 0) {
        keeper->received += size;
        deliver(keeper);
    }
    return size;
}

/* Returns the status from waitpid. A worker that is already on its way out keeps its own. */
static int kill_worker(const Keeper *keeper)
{
    int status = 0;
    kill(keeper->pid, SIGKILL);
    while (waitpid(keeper->pid, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

static void take_last_events(Keeper *keeper)
{
    while (receive(keeper) > 0) {
    }
    Bytes unsent = post_unsent(keeper->setup.vitals, keeper->received);
    g_byte_array_append(keeper->inbox, unsent.data, unsent.size);
    deliver(keeper);
    for (size_t seat = 0; seat < seat_count(keeper); seat++)
        keeper->setup.unsent[seat] = keeper->setup.vitals->unsent[seat];
}

static void forget_worker(Keeper *keeper)
{
    event_free(keeper->readable);
    event_free(keeper->writable);
    close(keeper->socket);
    munmap(keeper->setup.vitals, vitals_size(keeper));
    g_byte_array_set_size(keeper->inbox, 0);
    keeper->pid = 0;
}

static char *describe_death(const Keeper *keeper, int status, bool hung)
{
    const Vitals *vitals = keeper->setup.vitals;
    if (vitals->last_words[0])
        return g_utf8_make_valid(vitals->last_words, (gssize)strnlen(vitals->last_words, sizeof vitals->last_words));
    g_autofree char *end = keeper->garbled ? g_strdup("sent nonsense")
                           : hung          ? g_strdup_printf("hung for %d s and was killed", keeper->pulse.silence)
                                           : presence_describe_end(status);
    const PluginInfo *plugin = presence_plugin(keeper->setup.run->campaign->host, &vitals->presence);
    return plugin ? g_strdup_printf("plugin %s (%s) %s", plugin->name, plugin->path, end)
                  : g_strconcat("the worker process ", end, NULL);
}

static void on_worker_end(Keeper *keeper, bool hung)
{
    int status = kill_worker(keeper);
    take_last_events(keeper);
    set_death(keeper, describe_death(keeper, status, hung));
    keeper->setup.earlier_culprit = keeper->setup.culprit;
    keeper->setup.culprit = keeper->setup.vitals->advancing;
    if (keeper->setup.culprit && keeper->setup.deaths >= DEATHS_TO_PASS_OVER_A_ROW)
        keeper->idle_deaths = 0;
    forget_worker(keeper);
    keeper->events->settle(keeper->events->context);
    g_byte_array_set_size(keeper->outbox, 0);

    if (all_finished(keeper) && status != 0)
        keeper->events->take(keeper->events->context, &(Event){EVENT_ALARM, NO_SATELLITE, clock_now(), .name = "worker",
                                                               .status = "alarm", .text = keeper->death});
    if (++keeper->idle_deaths >= DEATHS_WITHOUT_PROGRESS || keeper->setup.deaths >= MOST_DEATHS)
        abandon_satellites(keeper);
    else
        keeper_start(keeper);
}

static void on_readable(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    Keeper *keeper = context;
    ssize_t size = receive(keeper);
    if (size == 0 || (size < 0 && errno != EAGAIN) || keeper->garbled)
        on_worker_end(keeper, false);
}

static void on_writable(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    keeper_flush(context);
}

static void write_outbox(Keeper *keeper)
{
    if (keeper->outbox->len == 0)
        return;
    ssize_t size = send(keeper->socket, keeper->outbox->data, keeper->outbox->len, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size < 0 && errno != EAGAIN)
        return;
    g_byte_array_remove_range(keeper->outbox, 0, MAX(size, 0));
    if (keeper->outbox->len > 0)
        event_add(keeper->writable, NULL);
}

void keeper_flush(Keeper *keeper)
{
    keeper->flush_due = false;
    if (keeper->pid)
        write_outbox(keeper);
}

bool keeper_post(Keeper *keeper, const Event *message)
{
    event_pack(keeper->outbox, message);
    bool first = !keeper->flush_due;
    keeper->flush_due = true;
    return first;
}

static int compare_descriptors(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* The supervisor's descriptors would keep its claims, its folder and other stations' ports taken. */
static void close_all_but(const Station *station, int socket)
{
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(int));
    g_array_append_val(kept, socket);
    for (size_t i = 0; i < station->ports->len; i++)
        g_array_append_val(kept, station_port(station, i)->socket);
    g_array_sort(kept, compare_descriptors);
    int next = STDERR_FILENO + 1;
    for (size_t i = 0; i < kept->len; i++) {
        int descriptor = g_array_index(kept, int, i);
        if (descriptor > next)
            close_range(next, descriptor - 1, 0);
        next = MAX(next, descriptor + 1);
    }
    closefrom(next);
}

G_NORETURN static void become_worker(const Keeper *keeper, int socket, pid_t supervisor, const sigset_t *mask)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != supervisor)
        _exit(EXIT_FAILURE);
    /* Ctrl-C reaches the whole process group, and it is for the supervisor to act on it. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    pthread_sigmask(SIG_SETMASK, mask, NULL);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    close_all_but(keeper->setup.station, socket);
    worker_main(&keeper->setup, socket);
}

/* Takes over both ends of the pair. */
static bool fork_worker(Keeper *keeper, const int pair[2])
{
    /* A worker that has to wait for its supervisor reads no telemetry, so a burst of events needs room. */
    setsockopt(pair[1], SOL_SOCKET, SO_SNDBUF, &(int){EVENT_BUFFER}, sizeof(int));
    keeper->socket = pair[0];
    keeper->readable = event_new(keeper->base, pair[0], EV_READ | EV_PERSIST, on_readable, keeper);
    keeper->writable = event_new(keeper->base, pair[0], EV_WRITE, on_writable, keeper);
    keeper->received = 0;
    keeper->pulse = (Pulse){0};
    keeper->garbled = false;
    event_add(keeper->readable, NULL);
    write_outbox(keeper);

    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    fflush(NULL);
    pid_t supervisor = getpid();
    keeper->pid = fork();
    if (keeper->pid == 0)
        become_worker(keeper, pair[1], supervisor, &mask);
    int cause = errno;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    close(pair[1]);
    if (keeper->pid > 0)
        /* Later workers get no view of it. */
        madvise(keeper->setup.vitals, vitals_size(keeper), MADV_DONTFORK);
    else
        forget_worker(keeper);
    errno = cause;
    return keeper->pid;
}

static bool spawn(Keeper *keeper)
{
    int pair[2];
    keeper->setup.vitals = mmap(NULL, vitals_size(keeper), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (keeper->setup.vitals == MAP_FAILED)
        return false;
    for (size_t seat = 0; seat < seat_count(keeper); seat++)
        keeper->setup.vitals->unsent[seat] = keeper->setup.unsent[seat];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) == 0)
        return fork_worker(keeper, pair);
    munmap(keeper->setup.vitals, vitals_size(keeper));
    return false;
}

void keeper_start(Keeper *keeper)
{
    if (all_finished(keeper)) {
        finish(keeper);
    } else if (!spawn(keeper)) {
        set_death(keeper, g_strconcat("no worker process could be started: ", g_strerror(errno), NULL));
        abandon_satellites(keeper);
    }
}

void keeper_watch(Keeper *keeper)
{
    if (keeper->pid && pulse_has_stopped(&keeper->pulse, keeper->pid, keeper->setup.vitals))
        on_worker_end(keeper, true);
}

void keeper_abandon(Keeper *keeper, const char *why)
{
    if (keeper->done)
        return;
    if (keeper->pid) {
        kill_worker(keeper);
        take_last_events(keeper);
        forget_worker(keeper);
    }
    set_death(keeper, g_strdup(why));
    abandon_satellites(keeper);
}

void keeper_free(Keeper *keeper)
{
    if (keeper->pid) {
        kill_worker(keeper);
        forget_worker(keeper);
    }
    g_byte_array_unref(keeper->inbox);
    g_byte_array_unref(keeper->outbox);
    g_free(keeper->setup.unsent);
    g_free(keeper->death);
    g_free(keeper);
}
