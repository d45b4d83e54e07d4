#include "run/worker_links_setup.h"

#include "link/clock.h"
#include "run/worker_events.h"

static const PluginUse *adapter_use(const WorkerLink *link)
{
    return link->owner->satellite->links[link->index].adapter;
}

static void add_worker_channels(WorkerLinks *links, Worker *worker)
{
    for (size_t i = 0; i < links->channel_count; i++) {
        const ChannelSpec *channel_spec = worker_spec_channel(worker->setup->spec, i);
        WorkerAdapter *adapter = links->channels[channel_spec->group].adapter;
        if (!adapter) {
            adapter = g_new(WorkerAdapter, 1);
            *adapter = (WorkerAdapter){.worker = worker,
                                       .channels = g_ptr_array_new(),
                                       .links = g_ptr_array_new(),
                                       .waiting = g_ptr_array_new()};
            g_ptr_array_add(links->adapters, adapter);
        }
        links->channels[i] = (WorkerChannel){.spec = channel_spec, .adapter = adapter, .number = channel_spec->channel};
        g_ptr_array_add(adapter->channels, &links->channels[i]);
    }
}

static void add_link(WorkerLinks *links, WorkerSatellite *owner, const LinkSpec *link_spec, WorkerLink *link)
{
    *link =
        (WorkerLink){.owner = owner,
                     .index = link_spec->link,
                     .command = link_spec->command == NO_CHANNEL ? NULL : &links->channels[link_spec->command],
                     .telemetry = link_spec->telemetry == NO_CHANNEL ? NULL : &links->channels[link_spec->telemetry],
                     .bytes = g_byte_array_new(),
                     .sizes = g_array_new(false, false, sizeof(size_t))};
    link->receipt = (Receipt){.owner = link};
    link->awaits_replies = plugin_use_traits(adapter_use(link))->replies;
    const WorkerChannel *channel = link->command ? link->command : link->telemetry;
    if (!channel)
        return;
    link->adapter = channel->adapter;
    const Link *own = &owner->satellite->links[link->index];
    polls_init(&link->polls, own);
    link->adapter->takes_turns |= own->asks || own->poll_count;
    link->number = link->adapter->links->len;
    g_ptr_array_add(link->adapter->links, link);
}

static Adapter *open_adapter(WorkerAdapter *served, GError **error)
{
    if (served->worker->setup->only_equipment) {
        fail(error, "its plugin kept failing");
        return NULL;
    }
    size_t group = ((const WorkerChannel *)served->channels->pdata[0])->spec->group;
    Adapter *adapter =
        worker_spec_open_adapter(served->worker->setup->spec, group, &WORKER_ADAPTER_EVENTS, served, error);
    for (size_t i = 0; adapter && i < served->links->len; i++) {
        const WorkerLink *link = served->links->pdata[i];
        LinkProgress last = served->worker->setup->progress[link->owner->satellite->index].links[link->index];
        if (last.has_sequence)
            adapter_resume_after(adapter, link->number, last.sequence);
    }
    return adapter;
}

static Channel *open_channel(struct event_base *base, WorkerChannel *channel)
{
    const ChannelSpec *spec = channel->spec;
    if (spec->role != CHANNEL_CONNECTS)
        return channel_datagrams(base, spec->socket, spec->role == CHANNEL_SENDS ? spec->resolved : NULL,
                                 &WORKER_CHANNEL_EVENTS, channel);
    return channel_spec_listens(spec)
               ? channel_listen(base, spec->socket, spec->resolved, &WORKER_CHANNEL_EVENTS, channel)
               : channel_connect(base, spec->resolved, &WORKER_CHANNEL_EVENTS, channel);
}

static void open_channels(WorkerAdapter *adapter)
{
    Worker *worker = adapter->worker;
    bool logs_in = plugin_use_traits(adapter_use(adapter->links->pdata[0]))->logs_in;
    for (size_t i = 0; i < adapter->channels->len; i++) {
        WorkerChannel *channel = adapter->channels->pdata[i];
        const ChannelSpec *channel_spec = channel->spec;
        channel->channel = open_channel(worker->base, channel);
        if (channel_spec->role == CHANNEL_SENDS && !channel_spec->resolved->one_to_many)
            channel_report_unreachable(channel->channel);
        channel_record(channel->channel, worker->capture);
        channel->ignores_input = worker->setup->deaths >= DEATHS_TO_IGNORE_TELEMETRY;
    }
    for (size_t i = 0; i < adapter->links->len; i++) {
        WorkerLink *link = adapter->links->pdata[i];
        if (link->telemetry && link->telemetry->spec->resolved->one_to_many)
            channel_expect_frames(link->telemetry->channel,
                                  adapter_link_traits(adapter->adapter, link->number)->signature);
        if (link->command && (logs_in || worker->setup->deaths < DEATHS_TO_IGNORE_REPLIES))
            link->command->ignores_input = false;
        else /* the next safing command must not wait for a reply that nobody reads */
            link->awaits_replies = false;
    }
}

/* An adapter that cannot be opened ends the first worker. Later ones run the cleanup on the links that are left. */
static void open_worker_adapters(WorkerLinks *links, Worker *worker)
{
    size_t failures = 0;
    for (size_t i = 0; i < links->adapters->len; i++) {
        WorkerAdapter *adapter = links->adapters->pdata[i];
        g_autoptr(GError) error = NULL;
        adapter->adapter = open_adapter(adapter, &error);
        if (adapter->adapter)
            open_channels(adapter);
        else if (worker->setup->deaths == 0 ||
                 (++failures == links->adapters->len && !worker_spec_borrows_links(worker->setup->spec)))
            worker_give_up(worker, error->message);
        else
            adapter->failure = g_strdup(error->message);
    }
}

WorkerLinks *worker_links_new(Worker *worker)
{
    const WorkerSpec *spec = worker->setup->spec;
    WorkerLinks *links = g_new(WorkerLinks, 1);
    *links = (WorkerLinks){.adapters = g_ptr_array_new(),
                           .channels = g_new0(WorkerChannel, spec->channels->len),
                           .links = g_new(WorkerLink, spec->links->len),
                           .channel_count = spec->channels->len,
                           .tick_at = NANOS_NEVER};
    plugin_log_to(worker_links_log, worker);
    add_worker_channels(links, worker);
    FOR_EACH_SATELLITE (owner, worker)
        for (size_t r = owner->first_link; r < owner->first_link + owner->satellite->link_count; r++)
            add_link(links, owner, worker_spec_link(spec, r), &links->links[r]);
    open_worker_adapters(links, worker);
    return links;
}

void worker_links_close(WorkerLinks *links)
{
    plugin_log_to(NULL, NULL);
    for (size_t i = 0; i < links->channel_count; i++)
        channel_free(links->channels[i].channel);
    for (size_t i = 0; i < links->adapters->len; i++)
        adapter_free(((WorkerAdapter *)links->adapters->pdata[i])->adapter);
}

static char *worker_channel_address(const WorkerChannel *channel)
{
    return channel ? address_text(&channel->spec->resolved->addresses[0]) : NULL;
}

static char *telemetry_address(const WorkerChannel *channel)
{
    if (!channel || !channel->spec->answered)
        return worker_channel_address(channel);
    Address own = socket_local_address(channel->spec->socket);
    return address_text(&own);
}

/* The addresses tell which of the file's traffic is each link's. */
void worker_links_announce_capture(WorkerSatellite *owner)
{
    const Worker *worker = owner->worker;
    for (size_t i = 0; worker->capture && i < satellite_own_links(owner->satellite); i++) {
        const WorkerLink *link = satellite_link(owner, i);
        const char *link_name = owner->satellite->links[i].name;
        g_autofree char *command = worker_channel_address(link->command),
                        *telemetry = telemetry_address(link->telemetry);

        satellite_emit(owner, (Event){EVENT_CAPTURE, .capture = {link_name, worker->capture_name, command, telemetry,
                                                                 worker->setup->deaths}});
    }
}

void worker_links_introduce(WorkerSatellite *owner)
{
    for (size_t index = 0; index < owner->satellite->link_count; index++) {
        const WorkerLink *link = satellite_link(owner, index);
        if (link->adapter && link->adapter->failure)
            runner_link(owner->runner, link->index, false, link->adapter->failure, clock_now());
    }
}

static ChannelCounters worker_channel_counters(const WorkerChannel *channel)
{
    return channel ? channel_counters(channel->channel) : (ChannelCounters){0};
}

static void count_link(WorkerLink *link, bool all)
{
    ChannelCounters command = worker_channel_counters(link->command);
    ChannelCounters telemetry = worker_channel_counters(link->telemetry == link->command ? NULL : link->telemetry);
    AdapterCounters adapter = adapter_counters(link->adapter->adapter);
    const uint64_t counts[COUNTER_COUNT] = {
        link->packets,       link->commands,     command.connections + telemetry.connections,
        telemetry.dropped,   adapter.junk_bytes, adapter.stray_frames,
        adapter.late_copies, adapter.incomplete, adapter.other_streams,
    };
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        if (all || counts[i] != link->told[i])
            satellite_emit(link->owner,
                           (Event){EVENT_COUNTER, .counter = {link->owner->satellite->links[link->index].name, i,
                                                              (int64_t)counts[i]}});
        link->told[i] = counts[i];
    }
}

void worker_links_count(WorkerSatellite *owner, bool all)
{
    for (size_t index = 0; index < owner->satellite->link_count; index++) {
        WorkerLink *link = satellite_link(owner, index);
        if (link->adapter && link->adapter->adapter)
            count_link(link, all);
    }
}
