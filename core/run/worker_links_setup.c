#include "link/clock.h"
#include "run/worker_links.h"

static const PluginUse *adapter_use(const WorkerLink *own_link)
{
    return own_link->member->satellite->links[own_link->link].adapter;
}

static void add_worker_channels(WorkerLinks *links, Worker *worker)
{
    for (size_t i = 0; i < links->channel_count; i++) {
        const ChannelSpec *port = worker_spec_channel(worker->setup->spec, i);
        WorkerAdapter *adapter = links->channels[port->group].adapter;
        if (!adapter) {
            adapter = g_new(WorkerAdapter, 1);
            *adapter = (WorkerAdapter){.worker = worker, .channels = g_ptr_array_new(), .links = g_ptr_array_new()};
            g_ptr_array_add(links->adapters, adapter);
        }
        links->channels[i] = (WorkerChannel){.port = port, .adapter = adapter, .number = port->channel};
        g_ptr_array_add(adapter->channels, &links->channels[i]);
    }
}

static void add_link(WorkerLinks *links, WorkerSatellite *member, const LinkSpec *link_spec, WorkerLink *own_link)
{
    *own_link =
        (WorkerLink){.member = member,
                     .link = link_spec->link,
                     .command = link_spec->command == NO_CHANNEL ? NULL : &links->channels[link_spec->command],
                     .telemetry = link_spec->telemetry == NO_CHANNEL ? NULL : &links->channels[link_spec->telemetry],
                     .bytes = g_byte_array_new(),
                     .sizes = g_array_new(false, false, sizeof(size_t))};
    own_link->receipt = (Receipt){.owner = own_link, .confirm = !plugin_use_traits(adapter_use(own_link))->replies};
    const WorkerChannel *channel = own_link->command ? own_link->command : own_link->telemetry;
    if (!channel)
        return;
    own_link->adapter = channel->adapter;
    own_link->number = own_link->adapter->links->len;
    g_ptr_array_add(own_link->adapter->links, own_link);
}

static Adapter *open_adapter(WorkerAdapter *owner, GError **error)
{
    size_t group = ((const WorkerChannel *)owner->channels->pdata[0])->port->group;
    Adapter *adapter =
        worker_spec_open_adapter(owner->worker->setup->spec, group, &WORKER_ADAPTER_EVENTS, owner, error);
    for (size_t i = 0; adapter && i < owner->links->len; i++) {
        const WorkerLink *own_link = owner->links->pdata[i];
        LastCommand last = owner->worker->setup->progress[own_link->member->satellite->index].commands[own_link->link];
        if (last.known)
            adapter_resume_after(adapter, own_link->number, last.sequence);
    }
    return adapter;
}

static void open_channels(WorkerAdapter *adapter)
{
    Worker *worker = adapter->worker;
    bool logs_in = plugin_use_traits(adapter_use(adapter->links->pdata[0]))->logs_in;
    for (size_t i = 0; i < adapter->channels->len; i++) {
        WorkerChannel *channel = adapter->channels->pdata[i];
        const ChannelSpec *port = channel->port;
        channel->channel =
            port->role == CHANNEL_CONNECTS
                ? channel_connect(worker->base, port->site, &WORKER_CHANNEL_EVENTS, channel)
                : channel_datagrams(worker->base, port->socket, port->role == CHANNEL_SENDS ? port->site : NULL,
                                    &WORKER_CHANNEL_EVENTS, channel);
        channel_record(channel->channel, worker->capture);
        channel->deaf = worker->setup->deaths >= DEATHS_TO_IGNORE_TELEMETRY;
    }
    for (size_t i = 0; i < adapter->links->len; i++) {
        WorkerLink *own_link = adapter->links->pdata[i];
        if (own_link->command && (logs_in || worker->setup->deaths < DEATHS_TO_IGNORE_REPLIES))
            own_link->command->deaf = false;
        else /* the next safing command must not wait for a reply that nobody reads */
            own_link->receipt.confirm = true;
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
        else if (worker->setup->deaths == 0 || ++failures == links->adapters->len)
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
    add_worker_channels(links, worker);
    for (WorkerSatellite *member = worker->satellites; member < worker->satellites + worker->satellite_count; member++)
        for (size_t r = member->first_link; r < member->first_link + member->satellite->link_count; r++)
            add_link(links, member, worker_spec_link(spec, r), &links->links[r]);
    open_worker_adapters(links, worker);
    return links;
}

void worker_links_close(WorkerLinks *links)
{
    for (size_t i = 0; i < links->channel_count; i++)
        channel_free(links->channels[i].channel);
    for (size_t i = 0; i < links->adapters->len; i++)
        adapter_free(((WorkerAdapter *)links->adapters->pdata[i])->adapter);
}

static char *worker_channel_address(const WorkerChannel *channel)
{
    return channel ? address_text(&channel->port->site->addresses[0]) : NULL;
}

/* The addresses tell which of the file's traffic is each link's. */
void worker_links_announce_capture(WorkerSatellite *member)
{
    const Worker *worker = member->worker;
    for (size_t i = 0; worker->capture && i < member->satellite->link_count; i++) {
        const WorkerLink *own_link = satellite_link(member, i);
        const char *link = member->satellite->links[i].name;
        g_autofree char *command = worker_channel_address(own_link->command),
                        *telemetry = worker_channel_address(own_link->telemetry);
        g_autoptr(GString) note = reason_add(NULL, CAUSE_TRAFFIC_KEPT, link, worker->capture_name);
        satellite_emit(member, (Event){EVENT_CAPTURE, .capture = {link, worker->capture_name, command, telemetry,
                                                                  worker->setup->deaths}});
        satellite_emit(member, (Event){EVENT_NOTE, .note = {reason_in(note)}});
    }
}

void worker_links_introduce(WorkerSatellite *member)
{
    for (size_t link = 0; link < member->satellite->link_count; link++) {
        const WorkerLink *own_link = satellite_link(member, link);
        if (own_link->adapter && own_link->adapter->failure)
            runner_link(member->runner, own_link->link, false, own_link->adapter->failure, clock_now());
    }
}

static ChannelCounters worker_channel_counters(const WorkerChannel *channel)
{
    return channel ? channel_counters(channel->channel) : (ChannelCounters){0};
}

static void count_link(WorkerLink *own_link, bool all)
{
    ChannelCounters command = worker_channel_counters(own_link->command);
    ChannelCounters telemetry =
        worker_channel_counters(own_link->telemetry == own_link->command ? NULL : own_link->telemetry);
    AdapterCounters adapter = adapter_counters(own_link->adapter->adapter);
    const uint64_t counts[COUNTER_COUNT] = {
        own_link->packets,   own_link->commands, command.connections + telemetry.connections,
        telemetry.dropped,   adapter.junk_bytes, adapter.stray_frames,
        adapter.late_copies, adapter.incomplete,
    };
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        if (all || counts[i] != own_link->told[i])
            satellite_emit(own_link->member,
                           (Event){EVENT_COUNTER, .counter = {own_link->member->satellite->links[own_link->link].name,
                                                              i, (int64_t)counts[i]}});
        own_link->told[i] = counts[i];
    }
}

void worker_links_count(WorkerSatellite *member, bool all)
{
    for (size_t link = 0; link < member->satellite->link_count; link++) {
        WorkerLink *own_link = satellite_link(member, link);
        if (own_link->adapter && own_link->adapter->adapter)
            count_link(own_link, all);
    }
}
