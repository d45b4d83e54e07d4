#include "codec/pages.h"
#include "link/clock.h"
#include "run/priority.h"
#include "run/supervisor_private.h"

#include <event2/event.h>
#include <unistd.h>

/* For the record, the consoles and their clients, and the loops themselves. */
enum { SPARE_DESCRIPTORS = 32 };
/* Each look at the journal that finds something costs a write to the disk. */
#define POLL_PERIOD (20 * NANOS_PER_MILLI)
/* After so many looks that found nothing to record it looks less often, and a worker that has news wakes it. */
enum { QUIET_LOOKS = 10 };
#define QUIET_POLL_PERIOD (100 * NANOS_PER_MILLI)

static void set_poll_period(Supervisor *supervisor, Nanos period)
{
    struct timeval span = clock_span(period);
    event_add(supervisor->poll, &span);
}

static void ask_to_be_woken(Supervisor *supervisor, bool wanted)
{
    for (size_t i = 0; i < supervisor->managers->len; i++)
        worker_manager_ask_for_calls(supervisor->managers->pdata[i], wanted);
}

/* Workers are asked one look ahead, so that no event falls between the two ways. */
static void count_quiet_look(Supervisor *supervisor)
{
    if (supervisor->quiet_looks > QUIET_LOOKS)
        return;
    if (++supervisor->quiet_looks == QUIET_LOOKS)
        ask_to_be_woken(supervisor, true);
    else if (supervisor->quiet_looks > QUIET_LOOKS)
        set_poll_period(supervisor, QUIET_POLL_PERIOD);
}

static void on_settle_soon(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    Supervisor *supervisor = context;
    if (supervisor->has_news) {
        if (supervisor->quiet_looks >= QUIET_LOOKS) {
            ask_to_be_woken(supervisor, false);
            set_poll_period(supervisor, POLL_PERIOD);
        }
        supervisor->quiet_looks = 0;
        supervisor->has_news = false;
    }
    relay_settle(supervisor);
}

static void on_worker_manager_done(void *context)
{
    Supervisor *supervisor = context;
    supervisor->busy_managers--;
}

static void on_poll(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    Supervisor *supervisor = context;
    for (size_t i = 0; i < supervisor->managers->len; i++)
        worker_manager_read(supervisor->managers->pdata[i]);
    count_quiet_look(supervisor);
    relay_settle(supervisor);
}

static void on_watchdog(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    Supervisor *supervisor = context;
    for (size_t i = 0; i < supervisor->managers->len; i++)
        worker_manager_watch(supervisor->managers->pdata[i]);
    if (supervisor->traffic)
        traffic_report(supervisor->traffic, (EventSink){relay_take, supervisor}, clock_now());
}

static bool reserve_descriptors(const Supervisor *supervisor, GError **error)
{
    size_t wanted = SPARE_DESCRIPTORS + supervisor->topology->channel_count + supervisor->topology->worker_spec_count;
    for (size_t i = 0; i < satellite_count(supervisor); i++)
        wanted += supervisor->setup.campaign->satellites[i].link_count +
                  supervisor->setup.campaign->satellites[i].is_equipment;
    size_t limit = socket_raise_limit();
    return limit >= wanted ||
           fail(error,
                "too few file descriptors: this campaign needs %zu, and the limit on open files (ulimit -Hn) is %zu",
                wanted, limit);
}

static bool open_listeners(Supervisor *supervisor, GError **error)
{
    for (size_t i = 0; i < satellite_count(supervisor); i++)
        if (supervisor->setup.campaign->satellites[i].user_count &&
            !message_listener_open(&supervisor->listeners[i], error))
            return false;
    return true;
}

static void add_worker_managers(Supervisor *supervisor)
{
    supervisor->manager_events = (WorkerManagerEvents){supervisor, relay_take, on_worker_manager_done};
    for (size_t i = 0; i < supervisor->topology->worker_spec_count; i++) {
        const WorkerSpec *spec = &supervisor->topology->worker_specs[i];
        WorkerSetup setup = {.run = &supervisor->setup,
                             .spool = supervisor->traffic ? traffic_spool(supervisor->traffic, i) : NULL,
                             .traffic = supervisor->traffic_policy,
                             .spec = spec,
                             .journal = supervisor->journal,
                             .ring = i,
                             .claims = supervisor->claims,
                             .listeners = supervisor->listeners,
                             .progress = supervisor->progress};
        WorkerManager *manager = worker_manager_new(supervisor->base, &setup, &supervisor->manager_events);
        g_ptr_array_add(supervisor->managers, manager);
        for (size_t s = 0; s < spec->satellites->len; s++)
            supervisor->manager_of[((const Satellite *)spec->satellites->pdata[s])->index] = manager;
    }
}

static Journal *make_journal(const Topology *topology, GError **error)
{
    g_autofree size_t *satellite_counts = g_new(size_t, topology->worker_spec_count);
    for (size_t i = 0; i < topology->worker_spec_count; i++)
        satellite_counts[i] = topology->worker_specs[i].satellites->len;
    return journal_new(satellite_counts, topology->worker_spec_count, error);
}

static EventGroup group_new(void)
{
    return (EventGroup){g_byte_array_new(), .intents = g_array_new(false, false, sizeof(int))};
}

static void group_clear(EventGroup *group)
{
    g_byte_array_unref(group->events);
    g_array_unref(group->intents);
}

Supervisor *supervisor_new(const SupervisorSetup *setup, GError **error)
{
    const Campaign *campaign = setup->campaign;
    g_autoptr(Supervisor) supervisor = g_new(Supervisor, 1);
    *supervisor = (Supervisor){.setup = *setup,
                               .stamps = -1,
                               .managers = g_ptr_array_new_with_free_func((GDestroyNotify)worker_manager_free),
                               .manager_of = g_new(WorkerManager *, campaign->satellite_count),
                               .progress = g_new0(ResumePoint, campaign->satellite_count),
                               .observers = g_array_new(false, false, sizeof(EventSink)),
                               .open = group_new(),
                               .closed = group_new(),
                               .posted = g_ptr_array_new(),
                               .claims = claims_new(),
                               .listeners = g_new(MessageListener, campaign->satellite_count),
                               .earlier = g_new0(EarlierOrders, campaign->satellite_count)};
    for (size_t i = 0; i < campaign->satellite_count; i++) {
        supervisor->progress[i].links = g_new0(LinkProgress, campaign->satellites[i].link_count);
        supervisor->listeners[i].socket = -1;
    }
    if (campaign->satellite_count == campaign->equipment_count) {
        fail(error, "--only names nothing but equipment: give a satellite that has it");
        return NULL;
    }
    clock_start(0);
    if (!(supervisor->topology = topology_new(campaign, setup->listen_only, error)) ||
        !reserve_descriptors(supervisor, error) || !open_listeners(supervisor, error))
        return NULL;
    supervisor->base = clock_new_loop();
    if (!supervisor->base) {
        fail(error, "cannot make an event loop");
        return NULL;
    }
    supervisor->settle_soon = event_new(supervisor->base, -1, 0, on_settle_soon, supervisor);
    supervisor->poll = event_new(supervisor->base, -1, EV_PERSIST, on_poll, supervisor);
    supervisor->watchdog = event_new(supervisor->base, -1, EV_PERSIST, on_watchdog, supervisor);
    supervisor->stamps = socket_hold_stamps();
    if (!takeover_claim(supervisor, false, error) || !(supervisor->journal = make_journal(supervisor->topology, error)))
        return NULL;
    return g_steal_pointer(&supervisor);
}

void supervisor_free(Supervisor *supervisor)
{
    if (!supervisor)
        return;
    g_ptr_array_unref(supervisor->managers);
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++)
        g_clear_pointer(&supervisor->signals[i], event_free);
    g_clear_pointer(&supervisor->settle_soon, event_free);
    g_clear_pointer(&supervisor->poll, event_free);
    g_clear_pointer(&supervisor->watchdog, event_free);
    if (!supervisor->base_handed_over)
        g_clear_pointer(&supervisor->base, event_base_free);
    g_free(supervisor->answered_by);
    g_clear_pointer(&supervisor->coordinator, coordinator_free);
    if (supervisor->journal)
        journal_free(supervisor->journal, !supervisor->record_failure);
    g_clear_pointer(&supervisor->traffic, traffic_free);
    topology_free(supervisor->topology);
    claims_free(supervisor->claims);
    if (supervisor->stamps >= 0)
        close(supervisor->stamps);
    for (size_t i = 0; i < satellite_count(supervisor); i++) {
        if (supervisor->progress[i].position)
            g_string_free(supervisor->progress[i].position, true);
        if (supervisor->progress[i].confirmed)
            g_string_free(supervisor->progress[i].confirmed, true);
        g_clear_pointer(&supervisor->progress[i].variables, saved_variables_free);
        for (size_t link = 0; link < supervisor->setup.campaign->satellites[i].link_count; link++)
            g_free(supervisor->progress[i].links[link].identity);
        g_free(supervisor->progress[i].links);
        if (supervisor->listeners[i].socket >= 0)
            close(supervisor->listeners[i].socket);
        g_free(supervisor->earlier[i].paused_by);
    }
    if (supervisor->undone)
        g_string_free(supervisor->undone, true);
    g_clear_error(&supervisor->record_failure);
    g_array_unref(supervisor->observers);
    g_ptr_array_unref(supervisor->posted);
    g_free(supervisor->earlier);
    g_free(supervisor->listeners);
    group_clear(&supervisor->open);
    group_clear(&supervisor->closed);
    g_free(supervisor->manager_of);
    g_free(supervisor->progress);
    g_clear_pointer(&supervisor->stopped, reason_free);
    g_free(supervisor);
}

void supervisor_keep_traffic(Supervisor *supervisor, TrafficPolicy policy)
{
    supervisor->traffic_policy = policy;
    supervisor->traffic = traffic_new(policy, supervisor->topology);
}

const Campaign *supervisor_campaign(const Supervisor *supervisor)
{
    return supervisor->setup.campaign;
}

GHashTable *supervisor_addresses(const Supervisor *supervisor)
{
    return supervisor->topology->resolved;
}

Coordinator *supervisor_coordinator(const Supervisor *supervisor)
{
    return supervisor->coordinator;
}

struct event_base *supervisor_base(const Supervisor *supervisor)
{
    return supervisor->base;
}

struct event_base *supervisor_hand_over_base(Supervisor *supervisor)
{
    supervisor->base_handed_over = true;
    return supervisor->base;
}

void supervisor_observe(Supervisor *supervisor, EventSink observer)
{
    g_array_append_val(supervisor->observers, observer);
}

void supervisor_begin(Supervisor *supervisor)
{
    add_worker_managers(supervisor);
    orders_take_signals(supervisor);
    relay_announce(supervisor, (Event){.kind = supervisor->setup.resumed ? EVENT_RUN_RESUMED : EVENT_RUN_STARTED,
                                       .run_started = {g_get_user_name()}});
    const GPtrArray *plugins = host_plugins(supervisor->setup.campaign->host);
    for (size_t i = 0; i < plugins->len; i++) {
        const PluginInfo *plugin = plugins->pdata[i];
        g_autoptr(GString) reason = reason_add(NULL, CAUSE_SAID, plugin->failure);
        if (plugin->failure)
            relay_announce(supervisor, (Event){EVENT_ALARM, .alarm = {SOURCE_PLUGIN, plugin->name, NULL, LEVEL_ALARM,
                                                                      reason_in(reason)}});
    }
    relay_settle(supervisor);
}

static void end_run(Supervisor *supervisor)
{
    if (supervisor->traffic) {
        traffic_finish(supervisor->traffic);
        traffic_report(supervisor->traffic, (EventSink){relay_take, supervisor}, clock_now());
    }
    relay_announce(supervisor, (Event){.kind = EVENT_RUN_ENDED,
                                       .run_ended = {supervisor->stopped ? ENDING_STOPPED : ENDING_COMPLETE,
                                                     reason_in(supervisor->stopped)}});
    relay_settle(supervisor);
}

void supervisor_cancel(Supervisor *supervisor, const char *why)
{
    g_autoptr(GString) reason = reason_add(NULL, CAUSE_SAID, why);
    relay_note_stop(supervisor, reason_in(reason));
    end_run(supervisor);
}

bool supervisor_run(Supervisor *supervisor, GError **error)
{
    priority_raise_for_run();
    relay_settle(supervisor);
    supervisor->coordinator = coordinator_new(supervisor->setup.plan, relay_order, supervisor);
    for (size_t i = 0; i < satellite_count(supervisor) - supervisor->setup.campaign->equipment_count; i++) {
        const ResumePoint *progress = &supervisor->progress[i];
        supervisor->unfinished += !progress->finished;
        if (!progress->finished)
            coordinator_enter(supervisor->coordinator, (int)i, progress->position ? progress->position->str : NULL);
    }
    orders_repeat(supervisor);
    size_t workers = supervisor->busy_managers = supervisor->unfinished ? supervisor->managers->len : 0;
    if (workers > 1)
        pages_fill_heap_holes();
    for (size_t i = 0; i < workers; i++)
        worker_manager_start(supervisor->managers->pdata[i]);
    if (supervisor->traffic)
        traffic_start(supervisor->traffic);
    for (size_t i = 0; i < satellite_count(supervisor); i++)
        if (supervisor->progress[i].position)
            coordinator_recall(supervisor->coordinator, (int)i, supervisor->progress[i].position->str);
    set_poll_period(supervisor, POLL_PERIOD);
    event_add(supervisor->watchdog, &(struct timeval){.tv_sec = 1});
    relay_begin_background(supervisor);
    while (supervisor->busy_managers > 0)
        event_base_loop(supervisor->base, EVLOOP_ONCE);
    relay_end_background(supervisor);
    priority_restore();
    end_run(supervisor);

    if (supervisor->record_failure)
        return fail(error, "the run was stopped: %s%s%s", supervisor->record_failure->message,
                    supervisor->undone ? "; " : "", supervisor->undone ? supervisor->undone->str : "");
    return !supervisor->undone || fail(error, "%s", supervisor->undone->str);
}
