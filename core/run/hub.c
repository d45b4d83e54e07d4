/* Bytes that come in become packets and replies, and commands become bytes that go out. */
#include "run/hub.h"

#include "link/clock.h"

static Runner *runner_of(const Wire *wire)
{
    return wire->seat->runner;
}

static void take_reply(Wire *wire, const SatrunMessage *reply)
{
    if (reply->id != 0 && reply->id != wire->id)
        return;
    g_autofree char *text = !reply->refusal ? NULL
                            : reply->reason ? g_strdup_printf("code %u (%s)", reply->refusal, reply->reason)
                                            : g_strdup_printf("code %u", reply->refusal);
    runner_delivered(runner_of(wire), wire->link, reply->sequence, text ? DELIVERY_REFUSED : DELIVERY_ACCEPTED, text,
                     reply->time);
}

static void on_message(void *context, const SatrunMessage *message)
{
    Hub *hub = context;
    Wire *wire = hub->wires->pdata[message->satellite];
    if (!runner_of(wire))
        return;
    if (message->kind == SATRUN_REPLY) {
        take_reply(wire, message);
    } else if (hub->worker->setup->deaths < DEATHS_TO_IGNORE_TELEMETRY) {
        wire->packets++;
        runner_packet(runner_of(wire), wire->link, message->id, (Bytes){message->data.data, message->data.size},
                      message->time);
    }
    seat_touch(wire->seat);
}

static void on_own_frame(void *context, uint32_t channel, Bytes frame)
{
    const Jack *jack = ((Hub *)context)->jacks->pdata[channel];
    if (channel_is_up(jack->channel) && jack->port->role != PORT_LISTENS)
        channel_send(jack->channel, frame, &frame.size, 1, NULL);
}

static void note_state(Jack *jack, const char *why)
{
    g_free(jack->why);
    jack->why = g_strdup(why);
    jack->hub->unsettled = true;
}

static void on_ready(void *context, uint32_t channel, bool ready, const char *reason)
{
    note_state(((Hub *)context)->jacks->pdata[channel], ready ? NULL : reason ? reason : "not logged in");
}

static void tell_loss(Wire *wire, Nanos at)
{
    if (!runner_of(wire))
        return;
    runner_loss(runner_of(wire), wire->link, at);
    seat_touch(wire->seat);
}

static void on_lost_message(void *context, uint32_t satellite)
{
    Hub *hub = context;
    tell_loss(hub->wires->pdata[satellite], hub->now);
}

const AdapterEvents HUB_EVENTS = {on_message, on_own_frame, on_ready, on_lost_message};

static bool is_ready(const Jack *jack)
{
    return channel_is_up(jack->channel) && adapter_ready(jack->hub->adapter, jack->number);
}

/* A telemetry connection that is down leaves a hole in the evidence, even while commands can still go. */
static void settle_telemetry(Wire *wire)
{
    const Jack *jack = wire->telemetry;
    if (!jack || wire->telemetry_down == (jack->why != NULL))
        return;
    wire->telemetry_down = jack->why;
    tell_loss(wire, wire->hub->now);
    if (!wire->command || wire->command == jack)
        return;
    g_autofree char *name = g_strconcat(TELEMETRY_ALARM, wire->seat->satellite->links[wire->link].name, NULL);
    seat_emit(wire->seat, (Event){.kind = EVENT_ALARM,
                                  .name = name,
                                  .status = jack->why ? "warning" : "cleared",
                                  .text = jack->why ? jack->why : "connected again"});
}

static void settle_wire(Wire *wire)
{
    const Jack *jack = wire->command ? wire->command : wire->telemetry;
    settle_telemetry(wire);
    /* The first command waits for the telemetry connection that is to show its effect, unless that fails. */
    bool early = wire->state == WIRE_UNTOLD && wire->telemetry && !wire->telemetry->tried;
    WireState state = is_ready(jack) && !early ? WIRE_UP : jack->why ? WIRE_DOWN : wire->state;
    if (state == wire->state)
        return;
    wire->state = state;
    runner_link(runner_of(wire), wire->link, state == WIRE_UP, jack->why, wire->hub->now);
    seat_touch(wire->seat);
}

/* Follows each call of the adapter. */
static void settle(Hub *hub, const GError *fault)
{
    if (fault)
        worker_give_up(hub->worker, fault->message);
    hub->worker->setup->vitals->beats++;
    if (!hub->unsettled)
        return;
    hub->unsettled = false;
    for (size_t i = 0; i < hub->wires->len; i++)
        if (runner_of(hub->wires->pdata[i]))
            settle_wire(hub->wires->pdata[i]);
}

static void on_received(void *context, Bytes bytes, Nanos at)
{
    Jack *jack = context;
    if (jack->deaf)
        return;
    g_autoptr(GError) error = NULL;
    jack->hub->now = at;
    adapter_receive(jack->hub->adapter, jack->number, jack->port->role != PORT_CONNECTS, bytes, at, &error);
    settle(jack->hub, error);
}

static void on_changed(void *context, bool up, const char *why, Nanos at)
{
    Jack *jack = context;
    Hub *hub = jack->hub;
    g_autoptr(GError) error = NULL;
    hub->now = at;
    if (up || jack->was_up)
        adapter_connected(hub->adapter, jack->number, up, at, &error);
    jack->was_up = up;
    jack->tried = true;
    if (!up || adapter_ready(hub->adapter, jack->number))
        note_state(jack, why);
    hub->worker->wiring->tick_at = MIN(hub->worker->wiring->tick_at, adapter_next_tick(hub->adapter));
    hub->unsettled = true;
    settle(hub, error);
}

static void on_dropped(void *context, Nanos from, Nanos to)
{
    const Jack *jack = context;
    for (size_t i = 0; i < jack->hub->wires->len; i++) {
        Wire *wire = jack->hub->wires->pdata[i];
        if (wire->telemetry == jack) {
            tell_loss(wire, from);
            tell_loss(wire, to);
        }
    }
}

static void on_sent(G_GNUC_UNUSED void *context, Receipt *receipt, Delivery delivery, const char *why)
{
    Wire *wire = receipt->owner;
    if (!runner_of(wire))
        return;
    runner_delivered(runner_of(wire), wire->link, wire->sequence, delivery, why, clock_now());
    seat_touch(wire->seat);
}

const ChannelEvents JACK_EVENTS = {on_received, on_changed, on_dropped, on_sent};

Nanos wiring_tick(Wiring *wiring, Nanos now)
{
    if (now < wiring->tick_at)
        return wiring->tick_at;
    wiring->tick_at = NANOS_NEVER;
    for (size_t i = 0; i < wiring->hubs->len; i++) {
        Hub *hub = wiring->hubs->pdata[i];
        if (!hub->adapter)
            continue;
        g_autoptr(GError) error = NULL;
        hub->now = now;
        if (adapter_next_tick(hub->adapter) <= now)
            adapter_tick(hub->adapter, now, &error);
        settle(hub, error);
        wiring->tick_at = MIN(wiring->tick_at, adapter_next_tick(hub->adapter));
    }
    return wiring->tick_at;
}

static bool frame(void *context, int link, uint32_t id, Bytes data, Framed *framed, GError **error)
{
    Wire *wire = seat_wire(context, link);
    if (!wire->command || !wire->hub->adapter)
        return fail(error, "link %s cannot send", wire->seat->satellite->links[link].name);
    SatrunMessage message = {sizeof message, SATRUN_COMMAND, wire->number, id, .data = {data.data, data.size}};
    Frames frames;
    GError *refusal = NULL;
    if (!adapter_encode(wire->hub->adapter, &message, &frames, &refusal)) {
        if (adapter_broken(wire->hub->adapter))
            worker_give_up(wire->hub->worker, refusal->message);
        g_propagate_error(error, refusal);
        return false;
    }
    g_byte_array_append(g_byte_array_set_size(wire->bytes, 0), frames.bytes.data, frames.bytes.size);
    g_array_append_vals(g_array_set_size(wire->sizes, 0), frames.sizes, frames.count);
    wire->id = id;
    wire->sequence = frames.sequence;
    *framed = (Framed){{wire->bytes->data, wire->bytes->len}, frames.sequence};
    return true;
}

static Nanos transmit(void *context, int link)
{
    Wire *wire = seat_wire(context, link);
    if (!is_ready(wire->command))
        return -1;
    Nanos now = clock_now();
    wire->commands++;
    seat_note_unsent(wire->seat, 0);
    channel_send(wire->command->channel, (Bytes){wire->bytes->data, wire->bytes->len}, (void *)wire->sizes->data,
                 wire->sizes->len, &wire->receipt);
    return now;
}

static void withdraw(void *context, int link)
{
    Wire *wire = seat_wire(context, link);
    if (wire->command && wire->command->channel)
        channel_withdraw(wire->command->channel, &wire->receipt);
}

void wiring_withdraw(Seat *seat)
{
    for (size_t link = 0; link < seat->satellite->link_count; link++)
        withdraw(seat, (int)link);
}

RunnerPorts wiring_ports(Seat *seat)
{
    return (RunnerPorts){seat, frame, transmit, withdraw};
}
