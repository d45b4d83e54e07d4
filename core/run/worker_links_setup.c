#include "link/clock.h"
#include "run/worker_links.h"

static const char *const COUNTER_NAMES[LINK_COUNTERS] = {
    "packets",    "commands",     "connections", "dropped by the kernel",
    "junk bytes", "stray frames", "late copies", "incomplete messages",
};

static const PluginUse *adapter_use(const WorkerLink *wire)
{
    return wire->seat->satellite->links[wire->link].adapter;
}

static void add_worker_channels(WorkerLinks *worker_links, Worker *worker)
{
    for (size_t i = 0; i < worker_links->channel_count; i++) {
        const ChannelSpec *port = worker_spec_channel(worker->setup->worker_spec, i);
        WorkerAdapter *worker_adapter = worker_links->channels[port->group].worker_adapter;
        if (!worker_adapter) {
            worker_adapter = g_new(WorkerAdapter, 1);
            *worker_adapter =
                (WorkerAdapter){.worker = worker, .channels = g_ptr_array_new(), .links = g_ptr_array_new()};
            g_ptr_array_add(worker_links->adapters, worker_adapter);
        }
        worker_links->channels[i] =
            (WorkerChannel){.port = port, .worker_adapter = worker_adapter, .number = port->channel};
        g_ptr_array_add(worker_adapter->channels, &worker_links->channels[i]);
    }
}

static void add_link(WorkerLinks *worker_links, WorkerSatellite *seat, const LinkSpec *link_spec, WorkerLink *wire)
{
    *wire = (WorkerLink){
        .seat = seat,
        .link = link_spec->link,
        .command = link_spec->command == NO_CHANNEL ? NULL : &worker_links->channels[link_spec->command],
        .telemetry = link_spec->telemetry == NO_CHANNEL ? NULL : &worker_links->channels[link_spec->telemetry],
        .bytes = g_byte_array_new(),
        .sizes = g_array_new(false, false, sizeof(size_t))};
    wire->receipt = (Receipt){.owner = wire, .confirm = !plugin_use_traits(adapter_use(wire))->replies};
    const WorkerChannel *worker_channel = wire->command ? wire->command : wire->telemetry;
    if (!worker_channel)
        return;
    wire->worker_adapter = worker_channel->worker_adapter;
    wire->number = wire->worker_adapter->links->len;
    g_ptr_array_add(wire->worker_adapter->links, wire);
}

static Adapter *open_adapter(WorkerAdapter *worker_adapter, GError **error)
{
    size_t group = ((const WorkerChannel *)worker_adapter->channels->pdata[0])->port->group;
    Adapter *adapter = worker_spec_open_adapter(worker_adapter->worker->setup->worker_spec, group,
                                                &WORKER_ADAPTER_EVENTS, worker_adapter, error);
    for (size_t i = 0; adapter && i < worker_adapter->links->len; i++) {
        const WorkerLink *wire = worker_adapter->links->pdata[i];
        LastCommand last = worker_adapter->worker->setup->progress[wire->seat->satellite->index].commands[wire->link];
        if (last.known)
            adapter_resume_after(adapter, wire->number, last.sequence);
    }
    return adapter;
}

static void open_channels(WorkerAdapter *worker_adapter)
{
    Worker *worker = worker_adapter->worker;
    bool logs_in = plugin_use_traits(adapter_use(worker_adapter->links->pdata[0]))->logs_in;
    for (size_t i = 0; i < worker_adapter->channels->len; i++) {
        WorkerChannel *worker_channel = worker_adapter->channels->pdata[i];
        const ChannelSpec *port = worker_channel->port;
        worker_channel->channel =
            port->role == CHANNEL_CONNECTS
                ? channel_connect(worker->base, port->site, &WORKER_CHANNEL_EVENTS, worker_channel)
                : channel_datagrams(worker->base, port->socket, port->role == CHANNEL_SENDS ? port->site : NULL,
                                    &WORKER_CHANNEL_EVENTS, worker_channel);
        channel_record(worker_channel->channel, worker->capture);
        worker_channel->deaf = worker->setup->deaths >= DEATHS_TO_IGNORE_TELEMETRY;
    }
    for (size_t i = 0; i < worker_adapter->links->len; i++) {
        WorkerLink *wire = worker_adapter->links->pdata[i];
        if (wire->command && (logs_in || worker->setup->deaths < DEATHS_TO_IGNORE_REPLIES))
            wire->command->deaf = false;
        else /* the next safing command must not wait for a reply that nobody reads */
            wire->receipt.confirm = true;
    }
}

/* An adapter that cannot be opened ends the first worker. Later ones run the cleanup on the links that are left. */
static void open_worker_adapters(WorkerLinks *worker_links, Worker *worker)
{
    size_t failures = 0;
    for (size_t i = 0; i < worker_links->adapters->len; i++) {
        WorkerAdapter *worker_adapter = worker_links->adapters->pdata[i];
        g_autoptr(GError) error = NULL;
        worker_adapter->adapter = open_adapter(worker_adapter, &error);
        if (worker_adapter->adapter)
            open_channels(worker_adapter);
        else if (worker->setup->deaths == 0 || ++failures == worker_links->adapters->len)
            worker_give_up(worker, error->message);
        else
            worker_adapter->failure = g_strdup(error->message);
    }
}

WorkerLinks *worker_links_new(Worker *worker)
{
    const WorkerSpec *worker_spec = worker->setup->worker_spec;
    WorkerLinks *worker_links = g_new(WorkerLinks, 1);
    *worker_links = (WorkerLinks){.adapters = g_ptr_array_new(),
                                  .channels = g_new0(WorkerChannel, worker_spec->ports->len),
                                  .links = g_new(WorkerLink, worker_spec->links->len),
                                  .channel_count = worker_spec->ports->len,
                                  .tick_at = NANOS_NEVER};
    add_worker_channels(worker_links, worker);
    for (WorkerSatellite *seat = worker->satellites; seat < worker->satellites + worker->satellite_count; seat++)
        for (size_t r = seat->first_link; r < seat->first_link + seat->satellite->link_count; r++)
            add_link(worker_links, seat, worker_spec_link(worker_spec, r), &worker_links->links[r]);
    open_worker_adapters(worker_links, worker);
    return worker_links;
}

void worker_links_close(WorkerLinks *worker_links)
{
    for (size_t i = 0; i < worker_links->channel_count; i++)
        channel_free(worker_links->channels[i].channel);
    for (size_t i = 0; i < worker_links->adapters->len; i++)
        adapter_free(((WorkerAdapter *)worker_links->adapters->pdata[i])->adapter);
}

static char *worker_channel_address(const WorkerChannel *worker_channel)
{
    return worker_channel ? address_text(&worker_channel->port->site->addresses[0]) : NULL;
}

/* The note's fields tell which of the file's traffic is this link's. */
static void tell_capture(const WorkerLink *wire, const char *file)
{
    const char *link = wire->seat->satellite->links[wire->link].name;
    g_autofree char *command = worker_channel_address(wire->command),
                    *telemetry = worker_channel_address(wire->telemetry);
    g_autofree char *text = g_strdup_printf("the traffic of link %s is kept in %s", link, file);
    satellite_emit(wire->seat, (Event){.kind = EVENT_NOTE,
                                       .link = link,
                                       .name = TRAFFIC_NOTE,
                                       .status = file,
                                       .expected = command,
                                       .observed = telemetry,
                                       .text = text});
}

void worker_links_introduce(WorkerSatellite *seat)
{
    for (size_t link = 0; link < seat->satellite->link_count; link++) {
        const WorkerLink *wire = satellite_link(seat, link);
        if (wire->worker_adapter && wire->worker_adapter->failure)
            runner_link(seat->runner, wire->link, false, wire->worker_adapter->failure, clock_now());
        else if (seat->worker->capture)
            tell_capture(wire, seat->worker->capture_name);
    }
}

static ChannelCounters worker_channel_counters(const WorkerChannel *worker_channel)
{
    return worker_channel ? channel_counters(worker_channel->channel) : (ChannelCounters){0};
}

static void count_link(WorkerLink *wire, bool all)
{
    ChannelCounters command = worker_channel_counters(wire->command);
    ChannelCounters telemetry = worker_channel_counters(wire->telemetry == wire->command ? NULL : wire->telemetry);
    AdapterCounters adapter = adapter_counters(wire->worker_adapter->adapter);
    const uint64_t counts[LINK_COUNTERS] = {
        wire->packets,       wire->commands,     command.connections + telemetry.connections,
        telemetry.dropped,   adapter.junk_bytes, adapter.stray_frames,
        adapter.late_copies, adapter.incomplete,
    };
    for (size_t i = 0; i < LINK_COUNTERS; i++) {
        if (all || counts[i] != wire->told[i])
            satellite_emit(wire->seat, (Event){.kind = EVENT_COUNTER,
                                               .link = wire->seat->satellite->links[wire->link].name,
                                               .name = COUNTER_NAMES[i],
                                               .number = (int64_t)counts[i]});
        wire->told[i] = counts[i];
    }
}

void worker_links_count(WorkerSatellite *seat, bool all)
{
    for (size_t link = 0; link < seat->satellite->link_count; link++) {
        WorkerLink *wire = satellite_link(seat, link);
        if (wire->worker_adapter && wire->worker_adapter->adapter)
            count_link(wire, all);
    }
}
