/* Bytes that come in become packets and replies, and commands become bytes that go out. */
#include "run/worker_links.h"

#include "link/clock.h"

static Runner *runner_of(const WorkerLink *wire)
{
    return wire->seat->runner;
}

static void take_reply(WorkerLink *wire, const SatrunMessage *reply)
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
    WorkerAdapter *worker_adapter = context;
    WorkerLink *wire = worker_adapter->links->pdata[message->satellite];
    if (!runner_of(wire))
        return;
    if (message->kind == SATRUN_REPLY) {
        take_reply(wire, message);
    } else if (worker_adapter->worker->setup->deaths < DEATHS_TO_IGNORE_TELEMETRY) {
        wire->packets++;
        runner_packet(runner_of(wire), wire->link, message->id, (Bytes){message->data.data, message->data.size},
                      message->time);
    }
    satellite_touch(wire->seat);
}

static void on_own_frame(void *context, uint32_t channel, Bytes frame)
{
    const WorkerChannel *worker_channel = ((WorkerAdapter *)context)->channels->pdata[channel];
    if (channel_is_up(worker_channel->channel) && worker_channel->port->role != CHANNEL_LISTENS)
        channel_send(worker_channel->channel, frame, &frame.size, 1, NULL);
}

static void note_state(WorkerChannel *worker_channel, const char *why)
{
    g_free(worker_channel->why);
    worker_channel->why = g_strdup(why);
    worker_channel->worker_adapter->unsettled = true;
}

static void on_ready(void *context, uint32_t channel, bool ready, const char *reason)
{
    note_state(((WorkerAdapter *)context)->channels->pdata[channel], ready ? NULL : reason ? reason : "not logged in");
}

static void tell_loss(WorkerLink *wire, Nanos at)
{
    if (!runner_of(wire))
        return;
    runner_loss(runner_of(wire), wire->link, at);
    satellite_touch(wire->seat);
}

static void on_lost_message(void *context, uint32_t satellite)
{
    WorkerAdapter *worker_adapter = context;
    tell_loss(worker_adapter->links->pdata[satellite], worker_adapter->now);
}

const AdapterEvents WORKER_ADAPTER_EVENTS = {on_message, on_own_frame, on_ready, on_lost_message};

static bool is_ready(const WorkerChannel *worker_channel)
{
    return channel_is_up(worker_channel->channel) &&
           adapter_ready(worker_channel->worker_adapter->adapter, worker_channel->number);
}

/* A telemetry connection that is down leaves a hole in the evidence, even while commands can still go. */
static void settle_telemetry(WorkerLink *wire)
{
    const WorkerChannel *worker_channel = wire->telemetry;
    if (!worker_channel || wire->telemetry_down == (worker_channel->why != NULL))
        return;
    wire->telemetry_down = worker_channel->why;
    tell_loss(wire, wire->worker_adapter->now);
    if (!wire->command || wire->command == worker_channel)
        return;
    g_autofree char *name = g_strconcat(TELEMETRY_ALARM, wire->seat->satellite->links[wire->link].name, NULL);
    satellite_emit(wire->seat, (Event){.kind = EVENT_ALARM,
                                       .name = name,
                                       .status = worker_channel->why ? "warning" : "cleared",
                                       .text = worker_channel->why ? worker_channel->why : "connected again"});
}

static void settle_link(WorkerLink *wire)
{
    const WorkerChannel *worker_channel = wire->command ? wire->command : wire->telemetry;
    settle_telemetry(wire);
    /* The first command waits for the telemetry connection that is to show its effect, unless that fails. */
    bool early = wire->state == LINK_UNTOLD && wire->telemetry && !wire->telemetry->tried;
    LinkState state = is_ready(worker_channel) && !early ? LINK_UP : worker_channel->why ? LINK_DOWN : wire->state;
    if (state == wire->state)
        return;
    wire->state = state;
    runner_link(runner_of(wire), wire->link, state == LINK_UP, worker_channel->why, wire->worker_adapter->now);
    satellite_touch(wire->seat);
}

/* Follows each call of the adapter. */
static void settle(WorkerAdapter *worker_adapter, const GError *fault)
{
    if (fault)
        worker_give_up(worker_adapter->worker, fault->message);
    worker_adapter->worker->setup->shared_state->beats++;
    if (!worker_adapter->unsettled)
        return;
    worker_adapter->unsettled = false;
    for (size_t i = 0; i < worker_adapter->links->len; i++)
        if (runner_of(worker_adapter->links->pdata[i]))
            settle_link(worker_adapter->links->pdata[i]);
}

static void on_received(void *context, Bytes bytes, Nanos at)
{
    WorkerChannel *worker_channel = context;
    if (worker_channel->deaf)
        return;
    g_autoptr(GError) error = NULL;
    worker_channel->worker_adapter->now = at;
    adapter_receive(worker_channel->worker_adapter->adapter, worker_channel->number,
                    worker_channel->port->role != CHANNEL_CONNECTS, bytes, at, &error);
    settle(worker_channel->worker_adapter, error);
}

static void on_changed(void *context, bool up, const char *why, Nanos at)
{
    WorkerChannel *worker_channel = context;
    WorkerAdapter *worker_adapter = worker_channel->worker_adapter;
    g_autoptr(GError) error = NULL;
    worker_adapter->now = at;
    if (up || worker_channel->was_up)
        adapter_connected(worker_adapter->adapter, worker_channel->number, up, at, &error);
    worker_channel->was_up = up;
    worker_channel->tried = true;
    if (!up || adapter_ready(worker_adapter->adapter, worker_channel->number))
        note_state(worker_channel, why);
    worker_adapter->worker->worker_links->tick_at =
        MIN(worker_adapter->worker->worker_links->tick_at, adapter_next_tick(worker_adapter->adapter));
    worker_adapter->unsettled = true;
    settle(worker_adapter, error);
}

static void on_dropped(void *context, Nanos from, Nanos to)
{
    const WorkerChannel *worker_channel = context;
    for (size_t i = 0; i < worker_channel->worker_adapter->links->len; i++) {
        WorkerLink *wire = worker_channel->worker_adapter->links->pdata[i];
        if (wire->telemetry == worker_channel) {
            tell_loss(wire, from);
            tell_loss(wire, to);
        }
    }
}

static void on_sent(G_GNUC_UNUSED void *context, Receipt *receipt, Delivery delivery, const char *why)
{
    WorkerLink *wire = receipt->owner;
    if (!runner_of(wire))
        return;
    runner_delivered(runner_of(wire), wire->link, wire->sequence, delivery, why, clock_now());
    satellite_touch(wire->seat);
}

const ChannelEvents WORKER_CHANNEL_EVENTS = {on_received, on_changed, on_dropped, on_sent};

Nanos worker_links_tick(WorkerLinks *worker_links, Nanos now)
{
    if (now < worker_links->tick_at)
        return worker_links->tick_at;
    worker_links->tick_at = NANOS_NEVER;
    for (size_t i = 0; i < worker_links->adapters->len; i++) {
        WorkerAdapter *worker_adapter = worker_links->adapters->pdata[i];
        if (!worker_adapter->adapter)
            continue;
        g_autoptr(GError) error = NULL;
        worker_adapter->now = now;
        if (adapter_next_tick(worker_adapter->adapter) <= now)
            adapter_tick(worker_adapter->adapter, now, &error);
        settle(worker_adapter, error);
        worker_links->tick_at = MIN(worker_links->tick_at, adapter_next_tick(worker_adapter->adapter));
    }
    return worker_links->tick_at;
}

static bool frame(void *context, int link, uint32_t id, Bytes data, Framed *framed, GError **error)
{
    WorkerLink *wire = satellite_link(context, link);
    if (!wire->command || !wire->worker_adapter->adapter)
        return fail(error, "link %s cannot send", wire->seat->satellite->links[link].name);
    SatrunMessage message = {sizeof message, SATRUN_COMMAND, wire->number, id, .data = {data.data, data.size}};
    Frames frames;
    GError *refusal = NULL;
    if (!adapter_encode(wire->worker_adapter->adapter, &message, &frames, &refusal)) {
        if (adapter_broken(wire->worker_adapter->adapter))
            worker_give_up(wire->worker_adapter->worker, refusal->message);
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
    WorkerLink *wire = satellite_link(context, link);
    if (!is_ready(wire->command))
        return -1;
    Nanos now = clock_now();
    wire->commands++;
    satellite_note_unsent(wire->seat, 0);
    channel_send(wire->command->channel, (Bytes){wire->bytes->data, wire->bytes->len}, (void *)wire->sizes->data,
                 wire->sizes->len, &wire->receipt);
    return now;
}

static void withdraw(void *context, int link)
{
    WorkerLink *wire = satellite_link(context, link);
    if (wire->command && wire->command->channel)
        channel_withdraw(wire->command->channel, &wire->receipt);
}

void worker_links_withdraw(WorkerSatellite *seat)
{
    for (size_t link = 0; link < seat->satellite->link_count; link++)
        withdraw(seat, (int)link);
}

RunnerSender worker_links_ports(WorkerSatellite *seat)
{
    return (RunnerSender){seat, frame, transmit, withdraw};
}
