#include "run/worker_manager.h"

#include "event/pack.h"
#include "link/clock.h"
#include "run/hang_check.h"
#include "run/priority.h"
#include "run/stop_signals.h"

#include <errno.h>
#include <event2/event.h>

#include <stdio.h>
#include <sys/mman.h>

#include <sys/wait.h>
#include <unistd.h>

enum {
    /* From its fourth death on, a worker spec gets a new worker only while its cleanup gets on. */
    DEATHS_WITHOUT_PROGRESS = 4,
    MOST_DEATHS = 100,

};

struct WorkerManager {
    struct event_base *base;
    const WorkerManagerEvents *events;
    WorkerSetup setup;
    GString *death;
    bool done, run_ended;
    GByteArray *outbox;
    bool flush_due;
    /* Intents that await the disk. Answers come in their order, and one for a dead worker must not reach the next. */
    size_t unanswered, unanswered_of_the_dead;

    /* Of the present worker. */
    pid_t pid; /* 0 if there is none */
    int socket;
    struct event *readable, *writable;

    HangCheck check;
    int idle_deaths; /* workers in a row that died with no command sent and no row passed over */
    bool garbled;
};

WorkerManager *worker_manager_new(struct event_base *base, const WorkerSetup *setup, const WorkerManagerEvents *events)
{
    WorkerManager *manager = g_new(WorkerManager, 1);
    *manager = (WorkerManager){.base = base, .events = events, .setup = *setup, .outbox = g_byte_array_new()};
    manager->setup.unsent = g_new0(int64_t, setup->spec->satellites->len);
    return manager;
}

static size_t satellite_count(const WorkerManager *manager)
{
    return manager->setup.spec->satellites->len;
}

static size_t shared_state_size(const WorkerManager *manager)
{
    return sizeof(SharedState) + satellite_count(manager) * sizeof(int64_t);
}

/* satellite_count if there is none. */
static size_t next_unfinished(const WorkerManager *manager, size_t index)
{
    Satellite *const *satellites = (Satellite **)manager->setup.spec->satellites->pdata;
    while (index < satellite_count(manager) && manager->setup.progress[satellites[index]->index].finished)
        index++;
    return index;
}

static bool all_finished(const WorkerManager *manager)
{
    return next_unfinished(manager, 0) == satellite_count(manager);
}

static void finish(WorkerManager *manager)
{
    manager->done = true;
    manager->events->done(manager->events->context);
}

static void set_death(WorkerManager *manager, GString *death)
{
    g_clear_pointer(&manager->death, reason_free);
    manager->setup.death = reason_in(manager->death = death);
    manager->setup.deaths++;
}

static void abandon_satellites(WorkerManager *manager)
{
    for (size_t index = 0; (index = next_unfinished(manager, index)) < satellite_count(manager); index++) {
        RunnerSetup setup =
            worker_runner_setup(&manager->setup, index, (EventSink){manager->events->take, manager->events->context});
        /* The events that follow replace the position. */
        g_autofree char *position = g_strdup(setup.position);
        setup.position = position;
        runner_abandon(&setup, clock_now());
    }
    finish(manager);
}

static int compare_satellite(const void *index, const void *satellite)
{
    return *(const int *)index - (int)(*(const Satellite *const *)satellite)->index;
}

static void on_event(void *context, const Event *event)
{
    WorkerManager *manager = context;
    const GPtrArray *satellites = manager->setup.spec->satellites;
    manager->garbled |= event->satellite < 0 || !bsearch(&event->satellite, satellites->pdata, satellites->len,
                                                         sizeof(void *), compare_satellite);
    if (manager->garbled)
        return;
    if (event->kind == EVENT_INTENT) {
        manager->idle_deaths = 0;
        manager->unanswered += intent_awaits_disk(&event->intent);
    }
    manager->events->take(manager->events->context, event);
}

static void read_events(WorkerManager *manager)
{
    if (!journal_read(manager->setup.journal, manager->setup.ring, (EventSink){on_event, manager}))
        manager->garbled = true;
}

/* Returns the status from waitpid. A worker that is already on its way out keeps its own. */
static int kill_worker(const WorkerManager *manager)
{
    int status = 0;
    kill(manager->pid, SIGKILL);
    while (waitpid(manager->pid, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

/* False if a cleanup command has gone out that they do not tell of. */
static bool take_last_events(WorkerManager *manager)
{
    read_events(manager);
    for (size_t index = 0; index < satellite_count(manager); index++)
        manager->setup.unsent[index] = manager->setup.shared->unsent[index];
    return journal_reset(manager->setup.journal, manager->setup.ring);
}

static void forget_worker(WorkerManager *manager)
{
    event_free(manager->readable);
    event_free(manager->writable);
    close(manager->socket);
    munmap(manager->setup.shared, shared_state_size(manager));
    journal_head(manager->setup.journal)->workers--;
    manager->pid = 0;
}

static GString *describe_death(const WorkerManager *manager, int status, bool hung)
{
    const SharedState *shared = manager->setup.shared;
    if (shared->last_words[0]) {
        g_autofree char *words =
            g_utf8_make_valid(shared->last_words, (gssize)strnlen(shared->last_words, sizeof shared->last_words));
        return reason_add(NULL, CAUSE_SAID, words);
    }
    const PluginInfo *plugin = active_plugin_plugin(manager->setup.run->campaign->host, &shared->active_plugin);
    GString *death = plugin ? reason_add(NULL, CAUSE_PLUGIN_ENDED, plugin->name, plugin->path)
                            : reason_add(NULL, CAUSE_WORKER_ENDED);
    g_autofree char *end = active_plugin_describe_end(status);
    return manager->garbled ? reason_add(death, CAUSE_SENT_NONSENSE)
           : hung           ? reason_add(death, CAUSE_HUNG, words_span(manager->check.silence * NANOS_PER_SECOND).text)
                            : reason_add(death, CAUSE_SAID, end);
}

static void on_worker_end(WorkerManager *manager, bool hung)
{
    int status = kill_worker(manager);
    bool knows_position = take_last_events(manager);
    set_death(manager, describe_death(manager, status, hung));
    manager->setup.earlier_culprit = manager->setup.culprit;
    manager->setup.culprit = manager->setup.shared->advancing;
    if (manager->setup.culprit && manager->setup.deaths >= DEATHS_TO_PASS_OVER_A_ROW)
        manager->idle_deaths = 0;
    forget_worker(manager);
    manager->unanswered_of_the_dead = manager->unanswered;
    g_byte_array_set_size(manager->outbox, 0);

    if (all_finished(manager) && status != 0)
        manager->events->take(manager->events->context,
                              &(Event){EVENT_ALARM, NO_SATELLITE, clock_now(),
                                       .alarm = {SOURCE_WORKER, "worker", NULL, LEVEL_ALARM, manager->setup.death}});
    bool is_hopeless = ++manager->idle_deaths >= DEATHS_WITHOUT_PROGRESS || manager->setup.deaths >= MOST_DEATHS;
    /* The supply can still be switched off. */
    if (is_hopeless && !manager->setup.only_equipment && worker_spec_borrows_links(manager->setup.spec)) {
        manager->setup.only_equipment = true;
        is_hopeless = false;
    }
    if (all_finished(manager) || manager->run_ended || !knows_position || is_hopeless)
        abandon_satellites(manager);
    else
        worker_manager_start(manager);
}

void worker_manager_read(WorkerManager *manager)
{
    if (!manager->pid)
        return;
    read_events(manager);
    if (manager->garbled)
        on_worker_end(manager, false);
}

static void on_readable(evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    char calls[4096];
    ssize_t size = recv(socket, calls, sizeof calls, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN))
        on_worker_end(context, false);
    else
        worker_manager_read(context);
}

static void on_writable(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    worker_manager_flush(context);
}

static void write_outbox(WorkerManager *manager)
{
    if (manager->outbox->len == 0)
        return;
    ssize_t size = send(manager->socket, manager->outbox->data, manager->outbox->len, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size < 0 && errno != EAGAIN)
        return;
    g_byte_array_remove_range(manager->outbox, 0, MAX(size, 0));
    if (manager->outbox->len > 0)
        event_add(manager->writable, NULL);
}

void worker_manager_flush(WorkerManager *manager)
{
    manager->flush_due = false;
    if (manager->pid)
        write_outbox(manager);
}

bool worker_manager_post(WorkerManager *manager, const Event *message)
{
    if (manager->done)
        return false;
    manager->unanswered -= message->kind == EVENT_COMMITTED;
    if (message->kind == EVENT_COMMITTED && manager->unanswered_of_the_dead) {
        manager->unanswered_of_the_dead--;
        return false;
    }
    manager->run_ended |= message->kind == EVENT_RUN_ENDED;
    event_pack(manager->outbox, message);
    bool first = !manager->flush_due;
    manager->flush_due = true;
    return first;
}

static int compare_descriptors(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* The supervisor's descriptors would keep its folder, and other workers' satellites and ports, taken. */
static void close_all_but(const WorkerSetup *setup, int socket)
{
    const WorkerSpec *spec = setup->spec;
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(int));
    g_array_append_vals(kept, (int[]){socket, journal_descriptor(setup->journal)}, 2);
    claims_list(setup->claims, spec, kept);
    for (size_t i = 0; i < spec->channels->len; i++)
        g_array_append_val(kept, worker_spec_channel(spec, i)->socket);
    for (size_t i = 0; i < spec->satellites->len; i++)
        g_array_append_val(kept, setup->listeners[((const Satellite *)spec->satellites->pdata[i])->index].socket);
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

G_NORETURN static void become_worker(const WorkerManager *manager, int socket, sigset_t *mask)
{
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++)
        sigaddset(mask, STOP_SIGNALS[i]);
    pthread_sigmask(SIG_SETMASK, mask, NULL);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    close_all_but(&manager->setup, socket);
    priority_raise_for_worker();
    worker_main(&manager->setup, socket);
}

/* Takes over both ends of the pair. */
static bool fork_worker(WorkerManager *manager, const int pair[2])
{
    manager->socket = pair[0];
    manager->readable = event_new(manager->base, pair[0], EV_READ | EV_PERSIST, on_readable, manager);
    manager->writable = event_new(manager->base, pair[0], EV_WRITE, on_writable, manager);

    manager->check = (HangCheck){0};
    manager->garbled = false;
    event_add(manager->readable, NULL);
    write_outbox(manager);

    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    fflush(NULL);
    manager->setup.supervisor = getpid();
    journal_head(manager->setup.journal)->workers++;
    manager->pid = fork();
    if (manager->pid == 0) {
        /* What a worker says goes into the record, which is the same in every language. */
        language_use(LANGUAGE_ENGLISH);
        become_worker(manager, pair[1], &mask);
    }
    int cause = errno;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    close(pair[1]);
    if (manager->pid > 0)
        /* Later workers get no view of it. */
        madvise(manager->setup.shared, shared_state_size(manager), MADV_DONTFORK);
    else
        forget_worker(manager);
    errno = cause;
    return manager->pid;
}

static bool spawn(WorkerManager *manager)
{
    int pair[2];
    manager->setup.shared =
        mmap(NULL, shared_state_size(manager), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (manager->setup.shared == MAP_FAILED)
        return false;
    for (size_t index = 0; index < satellite_count(manager); index++)
        manager->setup.shared->unsent[index] = manager->setup.unsent[index];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) == 0)
        return fork_worker(manager, pair);
    munmap(manager->setup.shared, shared_state_size(manager));
    return false;
}

void worker_manager_start(WorkerManager *manager)
{
    if (!spawn(manager)) {
        set_death(manager, reason_add(NULL, CAUSE_NO_WORKER, g_strerror(errno)));
        abandon_satellites(manager);
    }
}

void worker_manager_ask_for_calls(WorkerManager *manager, bool wanted)
{
    if (manager->pid)
        manager->setup.shared->wants_calls = wanted;
}

void worker_manager_watch(WorkerManager *manager)
{
    if (manager->pid && hang_check_has_stopped(&manager->check, manager->pid, manager->setup.shared))
        on_worker_end(manager, true);
}

void worker_manager_abandon(WorkerManager *manager, Reason why)
{
    if (manager->done)
        return;
    if (manager->pid) {
        kill_worker(manager);
        take_last_events(manager);
        forget_worker(manager);
    }
    set_death(manager, reason_append(NULL, why));
    abandon_satellites(manager);
}

void worker_manager_free(WorkerManager *manager)
{
    if (manager->pid) {
        kill_worker(manager);
        forget_worker(manager);
    }

    g_byte_array_unref(manager->outbox);
    g_free(manager->setup.unsent);
    g_clear_pointer(&manager->death, reason_free);
    g_free(manager);
}
