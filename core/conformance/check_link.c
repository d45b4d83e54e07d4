#include "conformance/check_link.h"

enum { MOST_EXCHANGES = 100 };

typedef struct {
    uint32_t channel;
    size_t size;
    uint8_t data[];
} SentFrame;

static void keep_message(void *context, const SatrunMessage *message)
{
    SatrunMessage copy = *message;
    copy.data.data = g_memdup2(message->data.data, message->data.size);
    g_array_append_val(((End *)context)->messages, copy);
}

static void message_clear(void *message)
{
    g_free((void *)((SatrunMessage *)message)->data.data);
}

static void keep_frame(void *context, uint32_t channel, Bytes bytes)
{
    SentFrame *frame = g_malloc(sizeof *frame + bytes.size);
    *frame = (SentFrame){channel, bytes.size};
    memcpy(frame->data, bytes.data, bytes.size);
    g_queue_push_tail(&((End *)context)->outbox, frame);
}

static bool count_repeat(void *context, const CommandRepeat *repeat)
{
    ((End *)context)->refused_repeats += repeat->refused;
    return !repeat->refused;
}

static bool end_open(End *end, const PluginUse *use, uint32_t role, Nanos now, GError **error)
{
    end->messages = g_array_new(FALSE, FALSE, sizeof(SatrunMessage));
    g_array_set_clear_func(end->messages, message_clear);
    end->adapter = adapter_open(
        use, role, &(AdapterEvents){.message = keep_message, .send = keep_frame, .repeat = count_repeat}, end, error);
    if (!end->adapter)
        return false;
    adapter_pass_all_streams(end->adapter);
    return adapter_add(end->adapter, use, COMMAND_CHANNEL, TELEMETRY_CHANNEL, error) &&
           adapter_connected(end->adapter, COMMAND_CHANNEL, true, now, error) &&
           adapter_connected(end->adapter, TELEMETRY_CHANNEL, true, now, error);
}

static bool log_in(CheckedLink *link, GError **error)
{
    for (int exchange = 0; link->ground.outbox.length || link->front.outbox.length; exchange++) {
        if (exchange == MOST_EXCHANGES)
            return fail(error, "its two ends never stop answering each other");
        End *from = link->ground.outbox.length ? &link->ground : &link->front;
        End *to = from == &link->ground ? &link->front : &link->ground;
        g_autofree SentFrame *frame = g_queue_pop_head(&from->outbox);
        if (!adapter_receive(to->adapter, frame->channel, link->datagrams, (Bytes){frame->data, frame->size}, link->now,
                             error))
            return false;
    }
    return adapter_ready(link->ground.adapter, COMMAND_CHANNEL) ||
           fail(error, "it does not log in to its own front end");
}

bool checked_link_open(CheckedLink *link, const CheckedItem *item, bool datagrams, GError **error)
{
    *link = (CheckedLink){.datagrams = datagrams, .now = 1000 * NANOS_PER_SECOND};
    if (!end_open(&link->ground, item->use, SATRUN_GROUND, link->now, error))
        return false;
    return !item->use->traits.has_front_end ||
           (end_open(&link->front, item->use, SATRUN_FRONT_END, link->now, error) && log_in(link, error));
}

static void end_clear(End *end)
{
    adapter_free(end->adapter);
    g_clear_pointer(&end->messages, g_array_unref);
    g_queue_clear_full(&end->outbox, g_free);
}

void checked_link_clear(CheckedLink *link)
{
    end_clear(&link->ground);
    end_clear(&link->front);
}

End *checked_link_receiver(CheckedLink *link, uint32_t kind)
{
    return kind == SATRUN_COMMAND ? &link->front : &link->ground;
}

End *checked_link_sender(CheckedLink *link, uint32_t kind)
{
    return kind == SATRUN_COMMAND ? &link->ground : &link->front;
}

bool checked_link_feed(CheckedLink *link, uint32_t kind, Bytes bytes, GError **error)
{
    uint32_t channel = kind == SATRUN_TELEMETRY ? TELEMETRY_CHANNEL : COMMAND_CHANNEL;
    return adapter_receive(checked_link_receiver(link, kind)->adapter, channel, link->datagrams, check_fenced(bytes),
                           ++link->now, error);
}

bool checked_link_feed_frames(CheckedLink *link, uint32_t kind, const Frames *frames, GError **error)
{
    for (size_t i = 0, at = 0; i < frames->count; at += frames->sizes[i++])
        if (!checked_link_feed(link, kind, (Bytes){frames->bytes.data + at, frames->sizes[i]}, error))
            return false;
    return true;
}
