#include "plugin/layers.h"

#include "plugin/secrets.h"

#define LAYER_CALL(layer, call, ...) \
    INSTANCE_CALL(&(layer)->instance, FIRST_FAULT((layer)->adapter), \
                  (layer)->calls->call((layer)->instance.self, __VA_ARGS__))
#define FOR_EACH_LAYER(layer, adapter) \
    for (Layer * (layer) = (adapter)->layers; (layer) && (layer) < (adapter)->layers + (adapter)->layer_count; \
         (layer)++)

bool layer_open(Layer *layer, Adapter *adapter, const PluginUse *use, uint32_t command_channel,
                uint32_t telemetry_channel, void (*offer)(SatrunHost *services), GError **error)
{
    *layer = (Layer){.adapter = adapter, .traits = {.struct_size = sizeof layer->traits}, .next_tick = NANOS_NEVER};
    Instance *instance = &layer->instance;
    if (!instance_init(instance, use, error))
        return false;
    layer->calls = instance->item;
    offer(&instance->services);
    const SatrunLayerSetup setup = {sizeof setup,      adapter->role,         use->options,  command_channel,
                                    telemetry_channel, use->link.stale_after, use->link.lag, use->simulated};
    instance->opened = INSTANCE_CALL(instance, error,
                                     layer->calls->open(&instance->services, &setup, &layer->traits, &instance->self));
    return instance->opened;
}

void layer_clear(Layer *layer)
{
    if (layer->calls)
        instance_clear(&layer->instance, layer->calls->close);
}

/* The first layer from `depth` inwards without the flag; NULL for the adapter. */
static Layer *first_without(const Adapter *adapter, size_t depth, uint32_t flag)
{
    while (depth < adapter->layer_count && adapter->layers[depth].traits.flags & flag)
        depth++;
    return depth < adapter->layer_count ? &adapter->layers[depth] : NULL;
}

const char *layers_need_datagrams(const Adapter *adapter, uint32_t adapter_flags)
{
    const uint32_t directions[] = {SATRUN_LAYER_SKIPS_COMMANDS, SATRUN_LAYER_SKIPS_TELEMETRY};
    for (size_t i = 0; i < G_N_ELEMENTS(directions); i++) {
        const Layer *layer = first_without(adapter, 0, directions[i]);
        if (layer ? layer->traits.flags & SATRUN_LAYER_NEEDS_DATAGRAMS : adapter_flags & SATRUN_NEEDS_DATAGRAMS)
            return (layer ? &layer->instance : &adapter->instance)->use->label;
    }
    return NULL;
}

bool layers_have_packet(const Adapter *adapter, uint32_t id)
{
    FOR_EACH_LAYER(layer, adapter)
    if (layer->traits.flags & SATRUN_LAYER_HAS_PACKET && layer->traits.packet_id == id)
        return true;
    return false;
}

bool adapter_has_one_satellites_layer(const Adapter *adapter)
{
    FOR_EACH_LAYER(layer, adapter)
    if (layer->traits.flags & SATRUN_LAYER_ONE_SATELLITE)
        return true;
    return false;
}

void plugin_use_restart_layers(const PluginUse *use)
{
    for (guint i = 0; i < use->layers->len; i++)
        memset(((const PluginUse *)use->layers->pdata[i])->simulated, 0, SATRUN_SIMULATED_BYTES);
}

static Layer *reader_from(const Adapter *adapter, size_t depth)
{
    return first_without(
        adapter, depth, adapter->role == SATRUN_FRONT_END ? SATRUN_LAYER_SKIPS_COMMANDS : SATRUN_LAYER_SKIPS_TELEMETRY);
}

bool layers_read_first(const Adapter *adapter)
{
    return reader_from(adapter, 0) != NULL;
}

size_t layers_receive(Adapter *adapter, size_t depth, SatrunInput *input)
{
    Layer *layer = reader_from(adapter, depth);
    Instance *instance = layer ? &layer->instance : &adapter->instance;
    bool *after_loss = layer ? &layer->after_loss : &adapter->after_loss;
    size_t consumed = 0, size = input->bytes.size;
    uint64_t junk_before = adapter->counters.junk_bytes;
    input->after_loss = *after_loss;
    *after_loss = false;
    if (layer)
        layer->receiving = true;
    bool sound =
        INSTANCE_CALL(instance, FIRST_FAULT(adapter),
                      (layer ? layer->calls->receive : adapter->calls->receive)(instance->self, input, &consumed));
    if (layer)
        layer->receiving = false;
    if (sound && (consumed > size || (!consumed && size > SATRUN_MAX_MESSAGE)))
        instance_violation(instance,
                           consumed ? N_("consumed more bytes than it was given") : N_("never consumes its input"),
                           FIRST_FAULT(adapter));
    if (!layer && consumed && !adapter->fault)
        adapter_note_taken(adapter, input, consumed, adapter->counters.junk_bytes != junk_before);
    return adapter->fault ? size : consumed;
}

void layers_lose(Adapter *adapter, size_t depth)
{
    bool lost = false;
    for (uint32_t satellite = 0; adapter->role != SATRUN_FRONT_END && satellite < adapter->links->len; satellite++) {
        uint32_t channel = g_array_index(adapter->links, AdapterLink, satellite).telemetry_channel;
        if (channel == adapter->receiving || adapter->receiving == SATRUN_NO_CHANNEL) {
            lost = true;
            NOTIFY(adapter, lost, satellite);
        }
    }
    /* Junk often comes byte by byte, and is one hole all the same. */
    adapter->counters.holes += lost && !adapter->after_loss;
    adapter->after_loss |= lost;
    for (; depth < adapter->layer_count; depth++)
        adapter->layers[depth].after_loss |= lost;
}

void layers_pass(Layer *layer, Bytes bytes, Nanos time)
{
    Adapter *adapter = layer->adapter;
    size_t depth = layer - adapter->layers + 1;
    SatrunInput input = {sizeof input,
                         adapter->receiving,
                         time,
                         {bytes.data, bytes.size},
                         true,
                         .sender = adapter->sender,
                         .outgoing = adapter->overhears};
    uint32_t outer = active_plugin_enter(NULL);
    for (size_t taken; input.bytes.size && !adapter->fault && (taken = layers_receive(adapter, depth, &input));)
        input.bytes = (SatrunBytes){input.bytes.data + taken, input.bytes.size - taken};
    adapter_note_rest(adapter, bytes, bytes.size - input.bytes.size, time);
    /* What follows a good packet may be fill. */
    if (bytes.size && input.bytes.size == bytes.size)
        layers_lose(adapter, depth);
    active_plugin_leave(outer);
}

static bool wrap_in(Layer *layer, const SatrunMessage *message, Frames *frames, GError **error)
{
    Instance *instance = &layer->instance;
    bool wrapped = true;
    instance_start_output(instance);
    for (size_t i = 0, at = 0; wrapped && i < frames->count; at += frames->sizes[i++]) {
        const Bytes plain = {frames->bytes.data + at, frames->sizes[i]};
        SatrunOutput output = {sizeof output, frames->count, message, .bytes = {plain.data, plain.size}};
        size_t start = instance->output->len;
        wrapped = INSTANCE_CALL(instance, error, layer->calls->wrap(instance->self, &output)) &&
                  (instance->output->len > start ||
                   instance_violation(instance, N_("wrapped a frame as no bytes at all"), error));
        if (wrapped)
            secrets_follow(plain, (Bytes){instance->output->data + start, instance->output->len - start});
        frames->acknowledged |= output.acknowledges != 0;
    }
    instance->emitting = false;
    if (instance->violation)
        instance_violation(instance, NULL, FIRST_FAULT(layer->adapter));
    frames->bytes = (Bytes){instance->output->data, instance->output->len};
    frames->sizes = (const size_t *)instance->frame_sizes->data;
    frames->count = instance->frame_sizes->len;
    return wrapped;
}

bool layers_wrap(Adapter *adapter, size_t depth, const SatrunMessage *message, Frames *frames, GError **error)
{
    uint32_t skips = adapter->role == SATRUN_FRONT_END ? SATRUN_LAYER_SKIPS_TELEMETRY : SATRUN_LAYER_SKIPS_COMMANDS;
    bool was_listening = adapter->listening, wrapped = true;
    adapter->listening = false;
    while (wrapped && depth--)
        wrapped =
            adapter->layers[depth].traits.flags & skips || wrap_in(&adapter->layers[depth], message, frames, error);
    adapter->listening = was_listening;
    frames->refused_by_layer = !wrapped;
    return wrapped;
}

bool layers_wrap_own(Adapter *adapter, size_t depth, const Bytes *frame, Frames *frames)
{
    g_autoptr(GError) refusal = NULL;
    *frames = (Frames){*frame, &frame->size, .count = 1};
    if (!frame->size || layers_wrap(adapter, depth, NULL, frames, &refusal))
        return true;
    adapter->instance.services.log(&adapter->instance.services, SATRUN_WARNING, refusal->message);
    return false;
}

void layers_connected(Adapter *adapter, uint32_t channel, bool up, Nanos time)
{
    FOR_EACH_LAYER(layer, adapter)
    {
        layer->next_tick = time;
        if (layer->calls->connected && !adapter->fault)
            (void)LAYER_CALL(layer, connected, channel, up, time);
    }
    for (uint32_t satellite = 0; adapter->layer_count && satellite < adapter->links->len; satellite++) {
        AdapterLink *link = &g_array_index(adapter->links, AdapterLink, satellite);
        if (link->resumed)
            layers_command_changed(adapter, &(SatrunCommandChange){sizeof(SatrunCommandChange), SATRUN_EXPIRED,
                                                                   satellite, .channel = link->command_channel,
                                                                   .sequence = link->last_sequence, .time = time});
        link->resumed = false;
    }
}

void layers_command_changed(Adapter *adapter, const SatrunCommandChange *change)
{
    FOR_EACH_LAYER(layer, adapter)
    if (layer->calls->command_changed && !adapter->fault)
        (void)LAYER_CALL(layer, command_changed, change);
}

Nanos layers_next_tick(const Adapter *adapter)
{
    Nanos next = NANOS_NEVER;
    FOR_EACH_LAYER(layer, adapter)
    next = MIN(next, layer->next_tick);
    return adapter->now && !adapter->fault ? next : NANOS_NEVER;
}

void layers_tick(Adapter *adapter, Nanos time)
{
    FOR_EACH_LAYER(layer, adapter)
    {
        if (time < layer->next_tick || adapter->fault)
            continue;
        Nanos next = layer->next_tick = NANOS_NEVER;
        if (layer->calls->tick && LAYER_CALL(layer, tick, time, &next) && next <= time)
            instance_violation(&layer->instance, N_("asked for a tick that is not in the future"),
                               FIRST_FAULT(adapter));
        layer->next_tick = MIN(layer->next_tick, next);
    }
}
