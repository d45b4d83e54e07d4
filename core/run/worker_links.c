#include "run/worker_links.h"

#include "campaign/link_ties.h"
#include "link/clock.h"
#include "plugin/secrets.h"
#include "run/worker_events.h"
#include "run/worker_turns.h"

#include <satrun/layer.h>

#define RUNNER_GOES_FIRST (100 * NANOS_PER_MILLI)

static Runner *runner_of(const WorkerLink *link)
{
    return link->owner->runner;
}

static void take_reply(WorkerLink *link, const SatrunMessage *reply)
{
    if (reply->id != 0 && reply->id != link->id)
        return;
    /* From an adapter, that number is a front end's code like any other. */
    bool unsure = reply->refusal == SATRUN_PERHAPS_ACCEPTED &&
                  !(adapter_link_traits(link->adapter->adapter, reply->satellite)->flags & SATRUN_REPLIES);
    Delivery taken = unsure ? DELIVERY_SENT : DELIVERY_ACCEPTED;
    g_autofree char *text = !reply->refusal || unsure ? NULL
                            : !reply->reason          ? g_strdup_printf(_("code %u"), reply->refusal)
                            : reply->refusal == SATRUN_REFUSED_IN_WORDS
                                ? g_utf8_make_valid(reply->reason, -1)
                                : g_strdup_printf(_("code %u (%s)"), reply->refusal, reply->reason);
    if (!worker_turns_take_reply(link, reply->sequence, text))
        runner_delivered(runner_of(link), link->index, reply->sequence, text ? DELIVERY_REFUSED : taken, text,
                         reply->time);
}

static void take_identity(const WorkerLink *link, const SatrunMessage *identity)
{
    enum { LONGEST = 1024 };
    g_autofree char *text =
        value_to_text(value_text((const char *)identity->data.data, MIN(identity->data.size, LONGEST)));
    satellite_emit(link->owner, (Event){EVENT_IDENTITY, .identity = {link->owner->satellite->links[link->index].name,
                                                                     text, identity->refusal != 0}});
}

static void capture_packet(const WorkerLink *link, const SatrunMessage *message)
{
    CaptureWriter *capture = link->owner->worker->capture;
    if (!capture)
        return;
    Bytes data = {message->data.data, message->data.size};
    g_autofree uint8_t *hidden = secrets_hide(data);
    data.data = hidden ? hidden : data.data;
    capture_write_packet(capture, &(CapturedPacket){link->owner->satellite->index, message->id, link->index,
                                                    message->time, .data = data});
}

static void on_message(void *context, const SatrunMessage *message)
{
    WorkerAdapter *adapter = context;
    WorkerLink *link = adapter->links->pdata[message->satellite];
    if (!runner_of(link))
        return;
    if (message->kind == SATRUN_REPLY) {
        take_reply(link, message);
    } else if (message->kind == SATRUN_IDENTITY) {
        take_identity(link, message);
    } else if (adapter->worker->setup->deaths < DEATHS_TO_IGNORE_TELEMETRY) {
        link->packets++;
        worker_turns_note_packet(link);
        capture_packet(link, message);
        runner_packet(runner_of(link), link->index, message->id, (Bytes){message->data.data, message->data.size},
                      message->time);
    }
    satellite_touch(link->owner);
}

static void on_own_frame(void *context, uint32_t number, Bytes frame)
{
    const WorkerChannel *channel = ((WorkerAdapter *)context)->channels->pdata[number];
    if (channel_is_up(channel->channel) && channel->spec->role != CHANNEL_LISTENS)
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
    note_state(((WorkerAdapter *)context)->channels->pdata[channel], ready    ? NULL
                                                                     : reason ? reason
                                                                              : _("not logged in"));
}

static void tell_loss(WorkerLink *link, Nanos at)
{
    if (!runner_of(link))
        return;
    runner_loss(runner_of(link), link->index, at);
    satellite_touch(link->owner);
}

static void on_lost_message(void *context, uint32_t satellite)
{
    WorkerAdapter *adapter = context;
    tell_loss(adapter->links->pdata[satellite], adapter->now);
}

static void on_stream(void *context, uint32_t satellite, uint32_t id, StreamChange change, Nanos at)
{
    const WorkerLink *link = ((WorkerAdapter *)context)->links->pdata[satellite];
    if (!runner_of(link))
        return;
    runner_stream(runner_of(link), link->index, id, change, at);
    satellite_touch(link->owner);
}

static bool on_repeat(void *context, const CommandRepeat *repeat)
{
    WorkerLink *link = ((WorkerAdapter *)context)->links->pdata[repeat->satellite];
    /* With nothing else waiting, one receipt is enough to withdraw every repeat. */
    if (!repeat->refused && (!worker_channel_is_ready(link->command) || channel_backlog(link->command->channel) > 0))
        return false;
    g_autofree uint8_t *hidden = secrets_hide(repeat->frame);
    Repeat fact = {link->owner->satellite->links[link->index].name,
                   (int64_t)repeat->sequence,
                   repeat->refused,
                   {hidden ? hidden : repeat->frame.data, repeat->frame.size}};
    satellite_emit(link->owner, (Event){EVENT_REPEAT, .repeat = fact});
    if (repeat->refused)
        return false;
    if (repeat->frame.size)
        channel_send(link->command->channel, repeat->frame, &repeat->frame.size, 1, &link->repeat_receipt);
    else
        worker_link_send(link, &link->repeat_receipt);
    return true;
}

static void on_reconnect(void *context, uint32_t channel)
{
    channel_reconnect(((WorkerChannel *)((WorkerAdapter *)context)->channels->pdata[channel])->channel);
}

static bool on_identify(void *context, uint32_t satellite, Bytes data, uint32_t *id)
{
    const WorkerLink *link = ((WorkerAdapter *)context)->links->pdata[satellite];
    return satellite_identify(link->owner->satellite, link->index, data, id);
}

static const char *known_identity(void *context, uint32_t satellite)
{
    const WorkerLink *link = ((WorkerAdapter *)context)->links->pdata[satellite];
    return link->owner->worker->setup->progress[link->owner->satellite->index].links[link->index].identity;
}

const AdapterEvents WORKER_ADAPTER_EVENTS = {on_message, on_own_frame, on_ready,    on_lost_message, on_stream,
                                             on_repeat,  on_reconnect, on_identify, known_identity};

void worker_links_log(void *context, const PluginLine *line)
{
    Worker *worker = context;
    WorkerSatellite *owner = worker->satellites;
    PluginNote note = {line->plugin, NULL, line->warning, line->text};
    FOR_EACH_SATELLITE (own, worker) {
        if (!note.link && own->satellite->index + 1 == worker->setup->shared->advancing)
            owner = own;
        for (size_t i = 0; !note.link && i < satellite_own_links(own->satellite); i++)
            if (own->satellite->links[i].adapter == line->use ||
                plugin_use_has_layer(own->satellite->links[i].adapter, line->use)) {
                owner = own;
                note.link = own->satellite->links[i].name;
            }
    }
    satellite_emit(owner, (Event){EVENT_PLUGIN_NOTE, .plugin_note = note});
}

/* A telemetry connection that is down leaves a hole in the evidence, even while commands can still go. */
static void settle_telemetry(WorkerLink *link)
{
    const WorkerChannel *channel = link->telemetry;
    if (!channel || link->telemetry_down == (channel->why != NULL))
        return;
    link->telemetry_down = channel->why;
    tell_loss(link, link->adapter->now);
    const char *link_name = link->owner->satellite->links[link->index].name;
    satellite_emit(link->owner, (Event){EVENT_LOSS, .at = link->adapter->now, .loss = {link_name}});
    if (!link->command || link->command == channel)
        return;
    g_autofree char *name = g_strconcat("telemetry of link ", link_name, NULL);
    g_autoptr(GString) reason =
        channel->why ? reason_add(NULL, CAUSE_SAID, channel->why) : reason_add(NULL, CAUSE_CONNECTED_AGAIN);
    Alarm alarm = {SOURCE_LINK, name, link_name, channel->why ? LEVEL_WARNING : LEVEL_CLEARED, reason_in(reason)};
    satellite_emit(link->owner, (Event){EVENT_ALARM, .alarm = alarm});
}

static void settle_link(WorkerLink *link)
{
    const WorkerChannel *channel = link->command ? link->command : link->telemetry;
    settle_telemetry(link);
    /* The first command waits for the telemetry connection that is to show its effect, unless that fails. */
    bool early = link->state == LINK_UNTOLD && link->telemetry && !link->telemetry->tried;
    LinkState state = worker_channel_is_ready(channel) && !early ? LINK_UP : channel->why ? LINK_DOWN : link->state;
    if (state == link->state)
        return;
    link->state = state;
    runner_link(runner_of(link), link->index, state == LINK_UP, channel->why, link->adapter->now);
    satellite_touch(link->owner);
}

/* A poll that awaits a layer's acknowledgement cannot be cut short: its frame would still be on its way. */
static bool link_is_busy(const WorkerLink *link)
{
    return adapter_holds_commands(link->adapter->adapter) || (link->polls.open && link->acknowledged);
}

static void wake_runners(WorkerAdapter *adapter)
{
    adapter->has_awaited_link = false;
    for (size_t i = 0; i < adapter->links->len; i++) {
        WorkerLink *link = adapter->links->pdata[i];
        if (link->is_awaited && runner_of(link) && !link_is_busy(link)) {
            link->is_awaited = false;
            link->polls_from = clock_now() + RUNNER_GOES_FIRST;
            runner_wake(runner_of(link));
            satellite_touch(link->owner);
        }
        adapter->has_awaited_link |= link->is_awaited;
    }
}

/* Follows each call of the adapter. */
static void settle(WorkerAdapter *adapter, const GError *fault)
{
    if (fault)
        worker_give_up(adapter->worker, fault->message);
    adapter->worker->setup->shared->beats++;
    if (adapter->has_awaited_link)
        wake_runners(adapter);
    Nanos turn = worker_turns_advance(adapter), tick = adapter_next_tick(adapter->adapter);
    adapter->worker->links->tick_at = MIN(adapter->worker->links->tick_at, MIN(turn, tick));

    if (!adapter->unsettled)
        return;
    if (adapter->takes_turns)
        adapter->worker->links->tick_at = 0;
    adapter->unsettled = false;
    for (size_t i = 0; i < adapter->links->len; i++)
        if (satellite_is_running(((WorkerLink *)adapter->links->pdata[i])->owner))
            settle_link(adapter->links->pdata[i]);
}

static void on_received(void *context, Bytes bytes, uint64_t sender, Nanos at)
{
    WorkerChannel *channel = context;
    if (channel->ignores_input)
        return;
    g_autoptr(GError) error = NULL;
    channel->adapter->now = at;
    adapter_receive_from(channel->adapter->adapter, channel->number, sender, channel->spec->role != CHANNEL_CONNECTS,
                         bytes, at, &error);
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
    adapter->unsettled = true;
    settle(adapter, error);
}

static void on_dropped(void *context, Nanos from, Nanos to)
{
    const WorkerChannel *channel = context;
    adapter_note_loss(channel->adapter->adapter);
    for (size_t i = 0; i < channel->adapter->links->len; i++) {
        WorkerLink *link = channel->adapter->links->pdata[i];
        if (link->telemetry == channel) {
            tell_loss(link, from);
            tell_loss(link, to);
        }
    }
}

static void on_sent(G_GNUC_UNUSED void *context, Receipt *receipt, Delivery delivery, const char *why)
{
    WorkerLink *link = receipt->owner;
    if (!link || !runner_of(link))
        return;
    if (delivery != DELIVERY_SENT && link->sent_sequence == link->sequence)
        worker_turns_finish(link);
    if (delivery == DELIVERY_REFUSED)
        runner_unreachable(runner_of(link), link->index, link->sent_sequence, why, clock_now());
    else
        runner_delivered(runner_of(link), link->index, link->sent_sequence, delivery, why, clock_now());
    satellite_touch(link->owner);
}

static void on_turned_away(void *context, const char *what)
{
    const WorkerChannel *channel = context;
    g_autoptr(GString) note = reason_add(NULL, CAUSE_SAID, what);
    for (size_t i = 0; i < channel->adapter->links->len; i++) {
        const WorkerLink *link = channel->adapter->links->pdata[i];
        if ((link->command == channel || link->telemetry == channel) && satellite_is_running(link->owner))
            satellite_emit(link->owner, (Event){EVENT_NOTE, .note = {reason_in(note)}});
    }
}

const ChannelEvents WORKER_CHANNEL_EVENTS = {on_received, on_changed, on_dropped, on_sent, on_turned_away};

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
    }
    return links->tick_at;
}

static bool frame(void *context, int index, uint32_t id, Bytes data, Framed *framed, GError **error)
{
    WorkerLink *link = satellite_link(context, index);
    if (!link->command || !link->adapter->adapter)
        return fail(error, "link %s cannot send", link->owner->satellite->links[index].name);
    if (!worker_turns_frame(link, id, data, runner_sends_safing(runner_of(link)), error))
        return false;
    g_free(link->hidden);
    link->hidden = secrets_hide((Bytes){link->bytes->data, link->bytes->len});
    *framed = (Framed){{link->hidden ? link->hidden : link->bytes->data, link->bytes->len},
                       link->sequence,
                       !worker_channel_is_ready(link->command)};
    return true;
}

static Nanos transmit(void *context, int index)
{
    WorkerLink *link = satellite_link(context, index);
    if (!worker_channel_is_ready(link->command))
        return -1;
    Nanos now = clock_now();
    worker_turns_transmit(link, now);
    return now;
}

static void withdraw(void *context, int index)
{
    WorkerLink *link = satellite_link(context, index);
    if (link->turn == TURN_WAITING)
        worker_turns_finish(link);
    else if (link->command && link->command->channel)
        channel_withdraw(link->command->channel, &link->receipt);
}

static void finish(void *context, int index)
{
    worker_turns_finish(satellite_link(context, index));
}

static bool is_busy(void *context, int index)
{
    WorkerLink *link = satellite_link(context, index);
    if (!link->command || !link->adapter->adapter || !link_is_busy(link))
        return false;
    return link->is_awaited = link->adapter->has_awaited_link = true;
}

void worker_links_withdraw(WorkerSatellite *owner)
{
    for (size_t index = 0; index < owner->satellite->link_count; index++)
        withdraw(owner, (int)index);
}

RunnerSender worker_links_sender(WorkerSatellite *owner)
{
    return (RunnerSender){owner, frame, transmit, withdraw, finish, is_busy};
}
