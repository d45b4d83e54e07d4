#include "link/clock.h"
#include "run/hub.h"

static const char *const COUNTER_NAMES[LINK_COUNTERS] = {
    "packets",    "commands",     "connections", "dropped by the kernel",
    "junk bytes", "stray frames", "late copies", "incomplete messages",
};

static const PluginUse *adapter_use(const Wire *wire)
{
    return wire->seat->satellite->links[wire->link].adapter;
}

static void add_jacks(Wiring *wiring, Worker *worker)
{
    for (size_t i = 0; i < wiring->jack_count; i++) {
        const Port *port = station_port(worker->setup->station, i);
        Hub *hub = wiring->jacks[port->group].hub;
        if (!hub) {
            hub = g_new(Hub, 1);
            *hub = (Hub){.worker = worker, .jacks = g_ptr_array_new(), .wires = g_ptr_array_new()};
            g_ptr_array_add(wiring->hubs, hub);
        }
        wiring->jacks[i] = (Jack){.port = port, .hub = hub, .number = port->channel};
        g_ptr_array_add(hub->jacks, &wiring->jacks[i]);
    }
}

static void add_wire(Wiring *wiring, Seat *seat, const Route *route, Wire *wire)
{
    *wire = (Wire){.seat = seat,
                   .link = route->link,
                   .command = route->command == NO_PORT ? NULL : &wiring->jacks[route->command],
                   .telemetry = route->telemetry == NO_PORT ? NULL : &wiring->jacks[route->telemetry],
                   .bytes = g_byte_array_new(),
                   .sizes = g_array_new(false, false, sizeof(size_t))};
    wire->receipt = (Receipt){.owner = wire, .confirm = !plugin_use_traits(adapter_use(wire))->replies};
    const Jack *jack = wire->command ? wire->command : wire->telemetry;
    if (!jack)
        return;
    wire->hub = jack->hub;
    wire->number = wire->hub->wires->len;
    g_ptr_array_add(wire->hub->wires, wire);
}

static Adapter *open_adapter(Hub *hub, GError **error)
{
    size_t group = ((const Jack *)hub->jacks->pdata[0])->port->group;
    Adapter *adapter = station_open_adapter(hub->worker->setup->station, group, &HUB_EVENTS, hub, error);
    for (size_t i = 0; adapter && i < hub->wires->len; i++) {
        const Wire *wire = hub->wires->pdata[i];
        LastCommand last = hub->worker->setup->progress[wire->seat->satellite->index].commands[wire->link];
        if (last.known)
            adapter_resume_after(adapter, wire->number, last.sequence);
    }
    return adapter;
}

static void open_channels(Hub *hub)
{
    Worker *worker = hub->worker;
    bool logs_in = plugin_use_traits(adapter_use(hub->wires->pdata[0]))->logs_in;
    for (size_t i = 0; i < hub->jacks->len; i++) {
        Jack *jack = hub->jacks->pdata[i];
        const Port *port = jack->port;
        jack->channel = port->role == PORT_CONNECTS
                            ? channel_connect(worker->base, port->site, &JACK_EVENTS, jack)
                            : channel_datagrams(worker->base, port->socket,
                                                port->role == PORT_SENDS ? port->site : NULL, &JACK_EVENTS, jack);
        channel_record(jack->channel, worker->capture);
        jack->deaf = worker->setup->deaths >= DEATHS_TO_IGNORE_TELEMETRY;
    }
    for (size_t i = 0; i < hub->wires->len; i++) {
        Wire *wire = hub->wires->pdata[i];
        if (wire->command && (logs_in || worker->setup->deaths < DEATHS_TO_IGNORE_REPLIES))
            wire->command->deaf = false;
        else /* the next safing command must not wait for a reply that nobody reads */
            wire->receipt.confirm = true;
    }
}

/* An adapter that cannot be opened ends the first worker. Later ones run the cleanup on the links that are left. */
static void open_hubs(Wiring *wiring, Worker *worker)
{
    size_t failures = 0;
    for (size_t i = 0; i < wiring->hubs->len; i++) {
        Hub *hub = wiring->hubs->pdata[i];
        g_autoptr(GError) error = NULL;
        hub->adapter = open_adapter(hub, &error);
        if (hub->adapter)
            open_channels(hub);
        else if (worker->setup->deaths == 0 || ++failures == wiring->hubs->len)
            worker_give_up(worker, error->message);
        else
            hub->failure = g_strdup(error->message);
    }
}

Wiring *wiring_new(Worker *worker)
{
    const Station *station = worker->setup->station;
    Wiring *wiring = g_new(Wiring, 1);
    *wiring = (Wiring){.hubs = g_ptr_array_new(),
                       .jacks = g_new0(Jack, station->ports->len),
                       .wires = g_new(Wire, station->routes->len),
                       .jack_count = station->ports->len,
                       .tick_at = NANOS_NEVER};
    add_jacks(wiring, worker);
    for (Seat *seat = worker->seats; seat < worker->seats + worker->seat_count; seat++)
        for (size_t r = seat->first_route; r < seat->first_route + seat->satellite->link_count; r++)
            add_wire(wiring, seat, station_route(station, r), &wiring->wires[r]);
    open_hubs(wiring, worker);
    return wiring;
}

void wiring_close(Wiring *wiring)
{
    for (size_t i = 0; i < wiring->jack_count; i++)
        channel_free(wiring->jacks[i].channel);
    for (size_t i = 0; i < wiring->hubs->len; i++)
        adapter_free(((Hub *)wiring->hubs->pdata[i])->adapter);
}

static char *jack_address(const Jack *jack)
{
    return jack ? address_text(&jack->port->site->addresses[0]) : NULL;
}

/* The note's fields tell which of the file's traffic is this link's. */
static void tell_capture(const Wire *wire, const char *file)
{
    const char *link = wire->seat->satellite->links[wire->link].name;
    g_autofree char *command = jack_address(wire->command), *telemetry = jack_address(wire->telemetry);
    g_autofree char *text = g_strdup_printf("the traffic of link %s is kept in %s", link, file);
    seat_emit(wire->seat, (Event){.kind = EVENT_NOTE,
                                  .link = link,
                                  .name = TRAFFIC_NOTE,
                                  .status = file,
                                  .expected = command,
                                  .observed = telemetry,
                                  .text = text});
}

void wiring_introduce(Seat *seat)
{
    for (size_t link = 0; link < seat->satellite->link_count; link++) {
        const Wire *wire = seat_wire(seat, link);
        if (wire->hub && wire->hub->failure)
            runner_link(seat->runner, wire->link, false, wire->hub->failure, clock_now());
        else if (seat->worker->capture)
            tell_capture(wire, seat->worker->capture_name);
    }
}

static ChannelCounters jack_counters(const Jack *jack)
{
    return jack ? channel_counters(jack->channel) : (ChannelCounters){0};
}

static void count_wire(Wire *wire, bool all)
{
    ChannelCounters command = jack_counters(wire->command);
    ChannelCounters telemetry = jack_counters(wire->telemetry == wire->command ? NULL : wire->telemetry);
    AdapterCounters adapter = adapter_counters(wire->hub->adapter);
    const uint64_t counts[LINK_COUNTERS] = {
        wire->packets,       wire->commands,     command.connections + telemetry.connections,
        telemetry.dropped,   adapter.junk_bytes, adapter.stray_frames,
        adapter.late_copies, adapter.incomplete,
    };
    for (size_t i = 0; i < LINK_COUNTERS; i++) {
        if (all || counts[i] != wire->told[i])
            seat_emit(wire->seat, (Event){.kind = EVENT_COUNTER,
                                          .link = wire->seat->satellite->links[wire->link].name,
                                          .name = COUNTER_NAMES[i],
                                          .number = (int64_t)counts[i]});
        wire->told[i] = counts[i];
    }
}

void wiring_count(Seat *seat, bool all)
{
    for (size_t link = 0; link < seat->satellite->link_count; link++) {
        Wire *wire = seat_wire(seat, link);
        if (wire->hub && wire->hub->adapter)
            count_wire(wire, all);
    }
}
