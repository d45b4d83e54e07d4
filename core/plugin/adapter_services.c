/* What an adapter or a layer calls. Nothing that it says reaches the rest of satrun unchecked. */
#include "plugin/layers.h"

#include "plugin/secrets.h"

/* NULL if the caller is the adapter. */
static Layer *layer_of(const SatrunHost *services)
{
    return instance_of(services)->use->kind == PLUGIN_LAYER ? (Layer *)services : NULL;
}

static Adapter *adapter_of(const SatrunHost *services)
{
    return layer_of(services) ? layer_of(services)->adapter : (Adapter *)services;
}

/* NULL if the plugin has no business to call now, or if `sound` is false. */
static Adapter *admit(const SatrunHost *services, bool sound, const char *otherwise)
{
    Adapter *adapter = adapter_of(services);
    Instance *caller = instance_of(services);
    adapter->caller_depth = layer_of(services) ? (size_t)(layer_of(services) - adapter->layers) : adapter->layer_count;
    if (!adapter->listening)
        instance_violation(caller, N_("used a link outside receive, connected, tick and command_changed"), NULL);
    else if (!sound)
        instance_violation(caller, otherwise, NULL);
    return caller->violation ? NULL : adapter;
}

static const char *violation_in(const Adapter *adapter, const SatrunMessage *message)
{
    static const unsigned kinds[] = {
        [SATRUN_GROUND] = 1 << SATRUN_TELEMETRY | 1 << SATRUN_REPLY | 1 << SATRUN_IDENTITY,
        [SATRUN_FRONT_END] = 1 << SATRUN_COMMAND,
        [SATRUN_RECORDING] = 1 << SATRUN_TELEMETRY | 1 << SATRUN_COMMAND,
    };
    if (!message || message->struct_size < offsetof(SatrunMessage, sequence_bits))
        return N_("delivered a message without its struct_size");
    if (message->kind > SATRUN_IDENTITY || !(kinds[adapter->role] & 1U << message->kind))
        return N_("delivered a kind of message that its role does not have");
    if (message->satellite >= adapter->links->len)
        return N_("delivered a message for a satellite that it was not given");
    if (message->data.size > SATRUN_MAX_MESSAGE || (message->data.size && !message->data.data))
        return N_("delivered data of an impossible size");
    if (message->time < adapter->earliest || message->time > adapter->latest)
        return N_("delivered a message with a time at which nothing came");
    return NULL;
}

static void on_live_message(void *context, const SatrunMessage *message)
{
    NOTIFY((Adapter *)context, message, message);
}

static void on_stream_changed(void *context, uint32_t satellite, uint32_t id, StreamChange change, Nanos at)
{
    NOTIFY((Adapter *)context, stream, satellite, id, change, at);
}

static void on_skipped_count(void *context, uint32_t satellite)
{
    NOTIFY((Adapter *)context, lost, satellite);
}

StreamFilter *adapter_new_filter(Adapter *adapter, uint32_t satellite, const AdapterSetup *link, uint32_t flags)
{
    return stream_filter_new(&(StreamFilterSetup){on_live_message, on_stream_changed, on_skipped_count, adapter,
                                                  &adapter->filtered, satellite, flags, link->stale_after, link->lag});
}

static void take_telemetry(Adapter *adapter, const SatrunMessage *message)
{
    const AdapterLink *link = &g_array_index(adapter->links, AdapterLink, message->satellite);
    /* Only a link's own telemetry socket gives evidence. */
    if (adapter->receiving != SATRUN_NO_CHANNEL && adapter->receiving != link->telemetry_channel) {
        adapter->counters.stray_frames++;
        return;
    }
    if (adapter->passes_all) {
        NOTIFY(adapter, message, message);
        return;
    }

    stream_filter_take(link->filter, message, adapter->sender);
    adapter->filters_due = MIN(adapter->filters_due, stream_filter_deadline(link->filter));
}

static void take_reply(Adapter *adapter, SatrunMessage reply)
{
    g_autofree char *reason = secrets_hide_text(reply.refusal ? reply.reason : NULL);
    reply.reason = reason;
    adapter_note_reply(adapter, &reply);
    NOTIFY(adapter, message, &reply);
}

static void deliver(const SatrunHost *services, const SatrunMessage *message)
{
    const char *flaw = violation_in(adapter_of(services), message);
    Adapter *adapter = admit(services, !flaw, flaw);
    if (!adapter || flaw)
        return;
    SatrunMessage widened; /* from an older ABI */
    if (message->struct_size < sizeof widened) {
        widened = (SatrunMessage){0};
        message = memcpy(&widened, message, message->struct_size);
    }
    /* The adapter's own reply says more than a layer's, and must not find the command answered. */
    if (message->kind == SATRUN_REPLY && layer_of(services) &&
        g_array_index(adapter->links, AdapterLink, message->satellite).traits.flags & SATRUN_REPLIES)
        return;
    adapter->counters.incomplete += message->kind == SATRUN_TELEMETRY && message->later_segment == SATRUN_UNJOINED;
    if (message->kind == SATRUN_TELEMETRY && adapter->role == SATRUN_GROUND)
        take_telemetry(adapter, message);
    else if (message->kind == SATRUN_REPLY)
        take_reply(adapter, *message);
    else
        NOTIFY(adapter, message, message);
}

static void send_frame(const SatrunHost *services, uint32_t channel, const uint8_t *data, size_t size)
{
    bool sound = channel < adapter_of(services)->channels->len && data && size <= SATRUN_MAX_MESSAGE;
    Adapter *adapter = admit(services, sound, N_("sent on an unknown channel, or bytes of an impossible size"));
    const Bytes frame = {data, size};
    Frames wire;
    if (!adapter || adapter_catch_repeat(adapter, channel, frame) ||
        !layers_wrap_own(adapter, adapter->caller_depth, &frame, &wire))
        return;
    for (size_t i = 0, at = 0; i < wire.count; at += wire.sizes[i++])
        NOTIFY(adapter, send, channel, (Bytes){wire.bytes.data + at, wire.sizes[i]});
}

static void set_ready(const SatrunHost *services, uint32_t channel, uint32_t ready, const char *reason)
{
    Adapter *adapter = admit(services, channel < adapter_of(services)->channels->len, N_("named an unknown channel"));
    if (!adapter)
        return;
    if (layer_of(services)) {
        layer_of(services)->holds = !ready;
        return;
    }
    g_autofree char *valid = secrets_hide_text(reason);
    g_array_index(adapter->channels, AdapterChannel, channel).logged_in = ready;
    NOTIFY(adapter, ready, channel, ready, valid);
}

static void lost(const SatrunHost *services, uint32_t satellite)
{
    Adapter *adapter = admit(services, satellite < adapter_of(services)->links->len, N_("named an unknown satellite"));
    if (adapter && layer_of(services))
        layers_lose(adapter, adapter->caller_depth + 1);
    else if (adapter)
        NOTIFY(adapter, lost, satellite);
}

static void count(const SatrunHost *services, uint32_t counter, uint64_t amount)
{
    Adapter *adapter = admit(services, counter <= SATRUN_INCOMPLETE, N_("named an unknown counter"));
    if (!adapter || counter > SATRUN_INCOMPLETE)
        return;
    AdapterCounters *counters = &adapter->counters;
    uint64_t *const totals[] = {[SATRUN_JUNK_BYTES] = &counters->junk_bytes,
                                [SATRUN_STRAY_FRAMES] = &counters->stray_frames,
                                [SATRUN_LATE_COPIES] = &counters->late_copies,
                                [SATRUN_INCOMPLETE] = &counters->incomplete};
    *totals[counter] += amount;
}

static int64_t now(const SatrunHost *services)
{
    return adapter_of(services)->now;
}

static void set_timer(const SatrunHost *services, int64_t time)
{
    Adapter *adapter = adapter_of(services);
    /* A plugin that always asks for the present must not keep time from passing. */
    Nanos *timer = layer_of(services) ? &layer_of(services)->next_tick : &adapter->timer;
    *timer = MIN(*timer, time > adapter->now ? time : adapter->now + NANOS_PER_MILLI);
}

static uint32_t repeat(const SatrunHost *services, uint32_t satellite, uint64_t sequence, const uint8_t *frame,
                       size_t size)
{
    bool sound = satellite < adapter_of(services)->links->len && (!frame || (size && size <= SATRUN_MAX_MESSAGE));
    Adapter *adapter = admit(services, sound, N_("repeated for an unknown satellite, or bytes of an impossible size"));
    return adapter && adapter_repeat(adapter, satellite, sequence, (Bytes){frame, frame ? size : 0});
}

static void reconnect(const SatrunHost *services, uint32_t channel, const char *reason)
{
    Adapter *adapter = admit(services, channel < adapter_of(services)->channels->len, N_("named an unknown channel"));
    if (!adapter)
        return;
    if (reason)
        services->log(services, SATRUN_WARNING, reason);
    NOTIFY(adapter, reconnect, channel);
}

static void pass(const SatrunHost *services, SatrunBytes bytes, int64_t time)
{
    Layer *layer = layer_of(services);
    const Adapter *adapter = adapter_of(services);
    bool sound = layer && layer->receiving && bytes.size <= SATRUN_MAX_MESSAGE && (bytes.data || !bytes.size) &&
                 time >= adapter->earliest && time <= adapter->latest;
    if (admit(services, sound, N_("passed on bytes outside a layer's receive, or with an impossible size or time")))
        layers_pass(layer, (Bytes){bytes.data, bytes.size}, time);
}

static uint32_t identify(const SatrunHost *services, uint32_t satellite, SatrunBytes data, uint32_t *id)
{
    bool sound = satellite < ((const Adapter *)services)->links->len && id && (data.data || !data.size);
    Adapter *adapter = admit(services, sound, N_("asked to identify impossible data"));
    if (!adapter || !adapter->events.identify)
        return 0;
    uint32_t outer = active_plugin_enter(NULL);
    bool known = adapter->events.identify(adapter->context, satellite, (Bytes){data.data, data.size}, id);
    active_plugin_leave(outer);
    return known;
}

void adapter_offer_services(SatrunHost *services)
{
    services->deliver = deliver;
    services->send = send_frame;
    services->set_ready = set_ready;
    services->lost = lost;
    services->count = count;
    services->now = now;
    services->set_timer = set_timer;
    services->repeat = repeat;
    services->reconnect = reconnect;
    services->pass = pass;
    services->identify = identify;
}
