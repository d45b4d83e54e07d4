/* Bytes that come in become packets and replies, and commands become bytes that go out. */
#include "run/worker_links.h"

#include "link/clock.h"

static Runner *runner_of(const WorkerLink *own_link)
{
    return own_link->member->runner;
}

static void take_reply(WorkerLink *own_link, const SatrunMessage *reply)
{
    if (reply->id != 0 && reply->id != own_link->id)
        return;
    g_autofree char *text = !reply->refusal ? NULL
                            : reply->reason ? g_strdup_printf("code %u (%s)", reply->refusal, reply->reason)
                                            : g_strdup_printf("code %u", reply->refusal);
    runner_delivered(runner_of(own_link), own_link->link, reply->sequence, text ? DELIVERY_REFUSED : DELIVERY_ACCEPTED,
                     text, reply->time);
}

static void on_message(void *context, const SatrunMessage *message)
{
    WorkerAdapter *adapter = context;
    WorkerLink *own_link = adapter->links->pdata[message->satellite];
    if (!runner_of(own_link))
        return;
    if (message->kind == SATRUN_REPLY) {
        take_reply(own_link, message);
    } else if (adapter->worker->setup->deaths < DEATHS_TO_IGNORE_TELEMETRY) {
        own_link->packets++;
        runner_packet(runner_of(own_link), own_link->link, message->id, (Bytes){message->data.data, message->data.size},
                      message->time);
    }
    satellite_touch(own_link->member);
}

static void on_own_frame(void *context, uint32_t number, Bytes frame)
{
    const WorkerChannel *channel = ((WorkerAdapter *)context)->channels->pdata[number];
    if (channel_is_up(channel->channel) && channel->port->role != CHANNEL_LISTENS)
        channel_send(channel->channel, frame, &frame.size, 1, NULL);
}

static void note_state(WorkerChannel *channel, const char *why)
{
    g_free(channel->why);
    channel->why = g_strdup(why);
    channel->adapter->unsettled = true;
}

static void on_ready(void *context, uint32_t channel, bool ready, const char *reason)
{
    note_state(((WorkerAdapter *)context)->channels->pdata[channel], ready ? NULL : reason ? reason : "not logged in");
}

static void tell_loss(WorkerLink *own_link, Nanos at)
{
    if (!runner_of(own_link))
        return;
    runner_loss(runner_of(own_link), own_link->link, at);
    satellite_touch(own_link->member);
}

static void on_lost_message(void *context, uint32_t satellite)
{
    WorkerAdapter *adapter = context;
    tell_loss(adapter->links->pdata[satellite], adapter->now);
}

const AdapterEvents WORKER_ADAPTER_EVENTS = {on_message, on_own_frame, on_ready, on_lost_message};

static bool is_ready(const WorkerChannel *channel)
{
    return channel_is_up(channel->channel) && adapter_ready(channel->adapter->adapter, channel->number);
}

/* A telemetry connection that is down leaves a hole in the evidence, even while commands can still go. */
static void settle_telemetry(WorkerLink *own_link)
{
    const WorkerChannel *channel = own_link->telemetry;
    if (!channel || own_link->telemetry_down == (channel->why != NULL))
        return;
    own_link->telemetry_down = channel->why;
    tell_loss(own_link, own_link->adapter->now);
    const char *link = own_link->member->satellite->links[own_link->link].name;
    satellite_emit(own_link->member, (Event){EVENT_LOSS, .at = own_link->adapter->now, .loss = {link}});
    if (!own_link->command || own_link->command == channel)
        return;
    g_autofree char *name = g_strconcat("telemetry of link ", link, NULL);
    g_autoptr(GString) reason =
        channel->why ? reason_add(NULL, CAUSE_STATED, channel->why) : reason_add(NULL, CAUSE_CONNECTED_AGAIN);
    Alarm alarm = {SOURCE_LINK, name, link, channel->why ? LEVEL_WARNING : LEVEL_CLEARED, reason_in(reason)};
    satellite_emit(own_link->member, (Event){EVENT_ALARM, .alarm = alarm});
}

static void settle_link(WorkerLink *own_link)
{
    const WorkerChannel *channel = own_link->command ? own_link->command : own_link->telemetry;
    settle_telemetry(own_link);
    /* The first command waits for the telemetry connection that is to show its effect, unless that fails. */
    bool early = own_link->state == LINK_UNTOLD && own_link->telemetry && !own_link->telemetry->tried;
    LinkState state = is_ready(channel) && !early ? LINK_UP : channel->why ? LINK_DOWN : own_link->state;
    if (state == own_link->state)
        return;
    own_link->state = state;
    runner_link(runner_of(own_link), own_link->link, state == LINK_UP, channel->why, own_link->adapter->now);
    satellite_touch(own_link->member);
}

/* Follows each call of the adapter. */
static void settle(WorkerAdapter *adapter, const GError *fault)
{
    if (fault)
        worker_give_up(adapter->worker, fault->message);
    adapter->worker->setup->shared->beats++;
    if (!adapter->unsettled)
        return;
    adapter->unsettled = false;
    for (size_t i = 0; i < adapter->links->len; i++)
        if (runner_of(adapter->links->pdata[i]))
            settle_link(adapter->links->pdata[i]);
}

static void on_received(void *context, Bytes bytes, Nanos at)
{
    WorkerChannel *channel = context;
    if (channel->deaf)
        return;
    g_autoptr(GError) error = NULL;
    channel->adapter->now = at;
    adapter_receive(channel->adapter->adapter, channel->number, channel->port->role != CHANNEL_CONNECTS, bytes, at,
                    &error);
    settle(channel->adapter, error);
}

static void on_changed(void *context, bool up, const char *why, Nanos at)
{
    WorkerChannel *channel = context;
    WorkerAdapter *adapter = channel->adapter;
    g_autoptr(GError) error = NULL;
    adapter->now = at;
    if (up || channel->was_up)
        adapter_connected(adapter->adapter, channel->number, up, at, &error);
    channel->was_up = up;
    channel->tried = true;
    if (!up || adapter_ready(adapter->adapter, channel->number))
        note_state(channel, why);
    adapter->worker->links->tick_at = MIN(adapter->worker->links->tick_at, adapter_next_tick(adapter->adapter));
    adapter->unsettled = true;
    settle(adapter, error);
}

static void on_dropped(void *context, Nanos from, Nanos to)
{
    const WorkerChannel *channel = context;
    for (size_t i = 0; i < channel->adapter->links->len; i++) {
        WorkerLink *own_link = channel->adapter->links->pdata[i];
        if (own_link->telemetry == channel) {
            tell_loss(own_link, from);
            tell_loss(own_link, to);
        }
    }
}

static void on_sent(G_GNUC_UNUSED void *context, Receipt *receipt, Delivery delivery, const char *why)
{
    WorkerLink *own_link = receipt->owner;
    if (!runner_of(own_link))
        return;
    runner_delivered(runner_of(own_link), own_link->link, own_link->sequence, delivery, why, clock_now());
    satellite_touch(own_link->member);
}

const ChannelEvents WORKER_CHANNEL_EVENTS = {on_received, on_changed, on_dropped, on_sent};

Nanos worker_links_tick(WorkerLinks *links, Nanos now)
{
    if (now < links->tick_at)
        return links->tick_at;
    links->tick_at = NANOS_NEVER;
    for (size_t i = 0; i < links->adapters->len; i++) {
        WorkerAdapter *adapter = links->adapters->pdata[i];
        if (!adapter->adapter)
            continue;
        g_autoptr(GError) error = NULL;
        adapter->now = now;
        if (adapter_next_tick(adapter->adapter) <= now)
            adapter_tick(adapter->adapter, now, &error);
        settle(adapter, error);
        links->tick_at = MIN(links->tick_at, adapter_next_tick(adapter->adapter));
    }
    return links->tick_at;
}

static bool frame(void *context, int link, uint32_t id, Bytes data, Framed *framed, GError **error)
{
    WorkerLink *own_link = satellite_link(context, link);
    if (!own_link->command || !own_link->adapter->adapter)
        return fail(error, "link %s cannot send", own_link->member->satellite->links[link].name);
    SatrunMessage message = {sizeof message, SATRUN_COMMAND, own_link->number, id, .data = {data.data, data.size}};
    Frames frames;
    GError *refusal = NULL;
    if (!adapter_encode(own_link->adapter->adapter, &message, &frames, &refusal)) {
        if (adapter_broken(own_link->adapter->adapter))
            worker_give_up(own_link->adapter->worker, refusal->message);
        g_propagate_error(error, refusal);
        return false;
    }
    g_byte_array_append(g_byte_array_set_size(own_link->bytes, 0), frames.bytes.data, frames.bytes.size);
    g_array_append_vals(g_array_set_size(own_link->sizes, 0), frames.sizes, frames.count);
    own_link->id = id;
    own_link->sequence = frames.sequence;
    *framed = (Framed){{own_link->bytes->data, own_link->bytes->len}, frames.sequence};
    return true;
}

static Nanos transmit(void *context, int link)
{
    WorkerLink *own_link = satellite_link(context, link);
    if (!is_ready(own_link->command))
        return -1;
    Nanos now = clock_now();
    own_link->commands++;
    satellite_note_unsent(own_link->member, 0);
    channel_send(own_link->command->channel, (Bytes){own_link->bytes->data, own_link->bytes->len},
                 (void *)own_link->sizes->data, own_link->sizes->len, &own_link->receipt);
    return now;
}

static void withdraw(void *context, int link)
{
    WorkerLink *own_link = satellite_link(context, link);
    if (own_link->command && own_link->command->channel)
        channel_withdraw(own_link->command->channel, &own_link->receipt);
}

void worker_links_withdraw(WorkerSatellite *member)
{
    for (size_t link = 0; link < member->satellite->link_count; link++)
        withdraw(member, (int)link);
}

RunnerSender worker_links_sender(WorkerSatellite *member)
{
    return (RunnerSender){member, frame, transmit, withdraw};
}
