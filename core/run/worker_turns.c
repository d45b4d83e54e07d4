#include "run/worker_turns.h"

#include "link/clock.h"
#include "run/worker_events.h"

/* Nothing tells when a socket has taken all that waited. */
#define LOOK_AT_BACKLOG (20 * NANOS_PER_MILLI)

bool worker_channel_is_ready(const WorkerChannel *channel)
{
    return channel_is_up(channel->channel) && adapter_ready(channel->adapter->adapter, channel->number);
}

void worker_link_send(WorkerLink *link, Receipt *receipt)
{
    channel_send(link->command->channel, (Bytes){link->bytes->data, link->bytes->len}, (void *)link->sizes->data,
                 link->sizes->len, receipt);
}

static const Link *link_of(const WorkerLink *link)
{
    return &link->owner->satellite->links[link->index];
}

static bool replies(const WorkerLink *link)
{
    return plugin_use_traits(link_of(link)->adapter)->replies || link->acknowledged;
}

/* The adapter cannot be called while a runner is, so it hears of a command on the loop's next pass. */
static void tick_soon(const WorkerLink *link)
{
    link->owner->worker->links->tick_at = 0;
}

static bool encode(WorkerLink *link, uint32_t id, Bytes data, bool safing, GError **error)
{
    SatrunMessage message = {
        sizeof message,  SATRUN_COMMAND, link->number, id, .time = clock_now(), .data = {data.data, data.size},
        .safing = safing};
    Frames frames;
    GError *refusal = NULL;
    if (!adapter_encode(link->adapter->adapter, &message, &frames, &refusal)) {
        if (adapter_broken(link->adapter->adapter))
            worker_give_up(link->adapter->worker, refusal->message);
        g_propagate_error(error, refusal);
        return false;
    }
    g_byte_array_append(g_byte_array_set_size(link->bytes, 0), frames.bytes.data, frames.bytes.size);
    g_array_append_vals(g_array_set_size(link->sizes, 0), frames.sizes, frames.count);
    link->acknowledged = frames.acknowledged;
    link->id = id;
    link->sequence = frames.sequence;
    link->safing = safing;
    return true;
}

static void end_command(WorkerLink *link)
{
    link->turn = TURN_FREE;
    channel_withdraw(link->command->channel, &link->repeat_receipt);
    adapter_command_over(link->adapter->adapter, link->number, clock_now());
    tick_soon(link);
}

/* `failure` is NULL for none. */
static void close_poll(WorkerLink *link, const char *failure)
{
    const Command *command = link->polls.open->command;
    link->turn = TURN_FREE;
    if (!polls_close(&link->polls, failure != NULL, clock_now()) || !satellite_is_running(link->owner))
        return;
    g_autofree char *name = g_strdup_printf("poll %s on %s", command->name, link_of(link)->name);
    g_autoptr(GString) reason =
        failure ? reason_add(NULL, CAUSE_POLL_FAILED, failure) : reason_add(NULL, CAUSE_POLL_ANSWERED);
    Alarm alarm = {SOURCE_LINK, name, link_of(link)->name, failure ? LEVEL_WARNING : LEVEL_CLEARED, reason_in(reason)};
    satellite_emit(link->owner, (Event){EVENT_ALARM, .alarm = alarm});
}

static void leave(WorkerLink *link, Nanos now)
{
    bool is_poll = link->polls.open;
    link->turn = TURN_LEFT;
    adapter_command_left(link->adapter->adapter, link->number, now);
    tick_soon(link);
    if (is_poll) {
        polls_left(&link->polls, now);
    } else {
        link->commands++;
        satellite_note_unsent(link->owner, 0);
    }
    worker_link_send(link, is_poll ? NULL : &link->receipt);
    /* Only a reply can be waited for, or a packet on a stream, where polls would otherwise queue. */
    if (!replies(link) && !(is_poll && link->telemetry && endpoint_is_stream(&link_of(link)->command))) {
        link->turn = TURN_FREE;
        link->polls.open = NULL;
    }
}

static void offer(WorkerLink *link, Nanos now)
{
    link->turn = TURN_WAITING;
    link->waits_from = now;
    if (link_of(link)->asks)
        tick_soon(link);
    else
        leave(link, now);
}

void worker_turns_finish(WorkerLink *link)
{
    if (!link->command || !link->adapter->adapter || link->polls.open)
        return;
    bool waits = link->turn == TURN_WAITING;
    if (waits && link->safing && worker_channel_is_ready(link->command)) {
        leave(link, clock_now());
    } else if (waits) {
        g_autoptr(GString) note = reason_add(NULL, CAUSE_NEVER_HAD_TURN, link_of(link)->name);
        satellite_emit(link->owner, (Event){EVENT_NOTE, .note = {reason_in(note)}});
    }
    end_command(link);
}

bool worker_turns_frame(WorkerLink *link, uint32_t id, Bytes data, bool safing, GError **error)
{
    if (link->polls.open && link->turn == TURN_WAITING)
        polls_put_back(&link->polls);
    if (g_steal_pointer(&link->polls.open))
        end_command(link);
    else
        worker_turns_finish(link);
    if (!encode(link, id, data, safing, error))
        return false;
    link->receipt.confirm = !link->awaits_replies && !link->acknowledged;
    link->turn = TURN_FRAMED;
    return true;
}

void worker_turns_transmit(WorkerLink *link, Nanos now)
{
    link->sent_sequence = link->sequence;
    offer(link, now);
}

bool worker_turns_take_reply(WorkerLink *link, uint64_t sequence, const char *refusal)
{
    if (link->turn != TURN_LEFT || sequence != link->sequence)
        return false;
    link->turn = TURN_FREE;
    if (!link->polls.open)
        return false;
    close_poll(link, refusal);
    return true;
}

void worker_turns_note_packet(WorkerLink *link)
{
    if (link->polls.open && link->turn == TURN_LEFT && !replies(link))
        close_poll(link, NULL);
}

static void give_up(WorkerLink *link)
{
    bool was_unsent = !g_steal_pointer(&link->polls.open) && link->turn == TURN_WAITING;
    end_command(link);
    if (!was_unsent || !link->owner->runner)
        return;
    runner_delivered(link->owner->runner, link->index, link->sequence, DELIVERY_NOT_SENT, link->command->why,
                     clock_now());
    satellite_touch(link->owner);
}

static Nanos advance_polls(WorkerLink *link, Nanos now)
{
    Polls *polls = &link->polls;
    if (polls->open && now >= polls->open_until) {
        close_poll(link, _("no answer"));
        end_command(link);
    }
    /* Also while an answer is awaited, so that the alarm need not be set again when it comes. */
    Nanos due = MAX(polls_due(polls), link->polls_from);
    if (due > now || link->turn != TURN_FREE)
        return MIN(due > now ? due : NANOS_NEVER, polls->open ? polls->open_until : NANOS_NEVER);
    if (channel_backlog(link->command->channel) > 0 || adapter_holds_commands(link->adapter->adapter))
        return now + LOOK_AT_BACKLOG;
    const Poll *poll = polls_open(polls, now);
    g_autoptr(GError) error = NULL;
    if (encode(link, poll->command->id, poll->data, false, &error))
        offer(link, now);
    else
        close_poll(link, error->message);
    return now;
}

static int compare_waiting(const void *left, const void *right)
{
    const WorkerLink *a = *(WorkerLink *const *)left, *b = *(WorkerLink *const *)right;
    return a->safing != b->safing ? b->safing - a->safing
                                  : (a->waits_from > b->waits_from) - (a->waits_from < b->waits_from);
}

Nanos worker_turns_advance(WorkerAdapter *adapter)
{
    if (!adapter->takes_turns)
        return NANOS_NEVER;
    Nanos now = clock_now(), due = NANOS_NEVER;
    GPtrArray *waiting = adapter->waiting;
    g_ptr_array_set_size(waiting, 0);
    for (guint i = 0; i < adapter->links->len; i++) {
        WorkerLink *link = adapter->links->pdata[i];
        if (!link->command)
            continue;
        bool ready = worker_channel_is_ready(link->command);
        if (!ready && (link->polls.open || link->turn == TURN_WAITING))
            give_up(link);
        if (ready && (!link->telemetry || link->telemetry->tried) &&
            adapter->worker->setup->deaths < DEATHS_TO_IGNORE_TELEMETRY) {
            Nanos own = advance_polls(link, now);
            due = MIN(due, own);
        }
        if (link->turn == TURN_WAITING)
            g_ptr_array_add(waiting, link);
    }
    if (waiting->len > 1)
        g_ptr_array_sort(waiting, compare_waiting);
    for (guint i = 0; i < waiting->len; i++) {
        WorkerLink *link = waiting->pdata[i];
        g_autoptr(GError) error = NULL;
        if (adapter_has_turn(adapter->adapter, link->number, clock_now(), &error))
            leave(link, clock_now());
        if (error)
            worker_give_up(adapter->worker, error->message);
    }
    return due;
}
