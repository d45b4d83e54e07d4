#include "plugin/layers.h"

static void channel_clear(void *data)
{
    g_clear_pointer(&((AdapterChannel *)data)->waiting, g_byte_array_unref);
}

static void link_clear(void *data)
{
    stream_filter_free(((AdapterLink *)data)->filter);
    adapter_forget_commands(data);
}

static AdapterChannel *channel_at(Adapter *adapter, uint32_t channel)
{
    if (channel >= adapter->channels->len)
        g_array_set_size(adapter->channels, channel + 1);
    return &g_array_index(adapter->channels, AdapterChannel, channel);
}

Adapter *adapter_open(const PluginUse *use, uint32_t role, const AdapterEvents *events, void *context, GError **error)
{
    Instance loaded;
    if (!instance_init(&loaded, use, error))
        return NULL;
    g_autoptr(Adapter) adapter = g_new(Adapter, 1);
    *adapter = (Adapter){
        .instance = loaded,
        .calls = loaded.item,
        .role = role,
        .events = *events,
        .context = context,
        .links = g_array_new(FALSE, FALSE, sizeof(AdapterLink)),
        .channels = g_array_new(FALSE, TRUE, sizeof(AdapterChannel)),
        .receiving = SATRUN_NO_CHANNEL,
        .earliest = INT64_MAX,
        .latest = INT64_MIN,
        .next_tick = NANOS_NEVER,
        .timer = NANOS_NEVER,
        .changes = g_array_new(FALSE, FALSE, sizeof(SatrunCommandChange)),
        .filters_due = NANOS_NEVER,
    };
    g_array_set_clear_func(adapter->links, link_clear);
    g_array_set_clear_func(adapter->channels, channel_clear);
    Instance *instance = &adapter->instance;
    adapter_offer_services(&instance->services);
    if (role == SATRUN_FRONT_END && !(adapter->calls->flags & SATRUN_HAS_FRONT_END))
        fail(error, "%s cannot play a front end (plugin %s)", use->label, use->plugin->file);
    else
        instance->opened =
            INSTANCE_CALL(instance, error, adapter->calls->open(&instance->services, role, &instance->self));
    return instance->opened ? g_steal_pointer(&adapter) : NULL;
}

bool adapter_try_layer(const PluginUse *use, uint32_t role, uint32_t command_channel, uint32_t telemetry_channel,
                       GError **error)
{
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, 1);
    Layer layer;
    Adapter alone = {.role = role, .links = none, .channels = none, .layers = &layer};
    bool opened = layer_open(&layer, &alone, use, command_channel, telemetry_channel, adapter_offer_services, error);
    layer_clear(&layer);
    return opened;
}

void adapter_free(Adapter *adapter)
{
    if (!adapter)
        return;
    instance_clear(&adapter->instance, adapter->calls->close);
    for (size_t i = 0; i < adapter->layer_count; i++)
        layer_clear(&adapter->layers[i]);
    g_free(adapter->layers);
    g_array_unref(adapter->links);
    g_array_unref(adapter->channels);
    g_array_unref(adapter->changes);
    g_clear_error(&adapter->fault);
    g_free(adapter);
}

const SatrunLinkTraits *adapter_link_traits(const Adapter *adapter, uint32_t satellite)
{
    return &g_array_index(adapter->links, AdapterLink, satellite).traits;
}

static bool refuse_sharing(const PluginUse *use, const char *label, GError **error)
{
    return fail(error, "%s does not tell satellites apart, so this link cannot share %s with another", label,
                use->shared_address ? use->shared_address : _("a socket"));
}

static const char *stream_address(const PluginUse *use)
{
    const char *addresses[] = {use->link.command_address, use->link.telemetry_address};
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++)
        if (addresses[i] && (g_str_has_prefix(addresses[i], "tcp") || g_str_has_prefix(addresses[i], "serial:")))
            return addresses[i];
    return NULL;
}

/* Links that share sockets have equal layers, so those of the first serve all. */
static bool add_to_layers(Adapter *adapter, const PluginUse *use, const SatrunSatellite *satellite, GError **error)
{
    if (!adapter->layers)
        adapter->layers = g_new0(Layer, use->layers->len);
    for (; adapter->layer_count < use->layers->len; adapter->layer_count++) {
        Layer *layer = &adapter->layers[adapter->layer_count];
        if (!layer_open(layer, adapter, use->layers->pdata[adapter->layer_count], satellite->command_channel,
                        satellite->telemetry_channel, adapter_offer_services, error)) {
            layer_clear(layer);
            return false;
        }
    }
    for (size_t i = 0; satellite->index && i < adapter->layer_count; i++)
        if (adapter->layers[i].traits.flags & SATRUN_LAYER_ONE_SATELLITE)
            return refuse_sharing(use, adapter->layers[i].instance.use->label, error);
    return true;
}

static bool is_serial(const PluginUse *use)
{
    return stream_address(use) && g_str_has_prefix(stream_address(use), "serial:");
}

bool adapter_add(Adapter *adapter, const PluginUse *use, uint32_t command_channel, uint32_t telemetry_channel,
                 GError **error)
{
    const char *identity =
        adapter->events.known_identity ? adapter->events.known_identity(adapter->context, adapter->links->len) : NULL;
    const SatrunSatellite satellite = {sizeof satellite, adapter->links->len, use->options,
                                       command_channel,  telemetry_channel,   use->link.stale_after,
                                       is_serial(use),   use->checksum_bytes, identity};
    AdapterLink link = {
        .traits = {.struct_size = sizeof link.traits, .max_id = UINT32_MAX, .max_data = SATRUN_MAX_MESSAGE},
        .command_channel = command_channel,
        .telemetry_channel = telemetry_channel,
        .connects = use->link.command_address && g_str_has_prefix(use->link.command_address, "tcp://")};
    if (use->failure)
        return fail(error, "%s", use->failure);
    if (satellite.index && !(adapter_link_traits(adapter, 0)->flags & SATRUN_TELLS_APART))
        return refuse_sharing(use, use->label, error);
    Instance *instance = &adapter->instance;
    if (!add_to_layers(adapter, use, &satellite, error) ||
        !INSTANCE_CALL(instance, error, adapter->calls->add_satellite(instance->self, &satellite, &link.traits)))
        return false;
    if (satellite.index && !(link.traits.flags & SATRUN_TELLS_APART))
        return refuse_sharing(use, use->label, error);
    /* The adapter's frames are then not what is on the wire. */
    if (adapter->layer_count)
        link.traits.signature = (SatrunSignature){0};
    const char *stream = stream_address(use), *needy = layers_need_datagrams(adapter, link.traits.flags);
    link.traits.flags = (link.traits.flags & ~SATRUN_NEEDS_DATAGRAMS) | (needy ? SATRUN_NEEDS_DATAGRAMS : 0);
    if (stream && needy)
        return fail(
            error,
            "%s cannot find the ends of its frames in a stream such as %s; use udp://, or a layer that finds them",
            needy, stream);
    link.filter = adapter_new_filter(adapter, satellite.index, &use->link, link.traits.flags);
    g_array_append_val(adapter->links, link);
    adapter->logs_in |= (link.traits.flags & SATRUN_LOGS_IN) && adapter->role == SATRUN_GROUND;
    if (command_channel != SATRUN_NO_CHANNEL)
        channel_at(adapter, command_channel);
    if (telemetry_channel != SATRUN_NO_CHANNEL)
        channel_at(adapter, telemetry_channel);
    return true;
}

void adapter_pass_all_streams(Adapter *adapter)
{
    adapter->passes_all = true;
}

void adapter_choose_sender(Adapter *adapter, uint32_t satellite, SenderChoice choice)
{
    AdapterLink *link = &g_array_index(adapter->links, AdapterLink, satellite);
    link->only_sender = choice.only;
    stream_filter_choose(link->filter, choice);
}

void adapter_resume_after(Adapter *adapter, uint32_t satellite, uint64_t last)
{
    g_array_index(adapter->links, AdapterLink, satellite).last_sequence = last;
    g_array_index(adapter->links, AdapterLink, satellite).resumed = true;
}

static void advance_filters(Adapter *adapter, Nanos time)
{
    if (time < adapter->filters_due)
        return;
    adapter->filters_due = NANOS_NEVER;
    for (guint i = 0; i < adapter->links->len; i++) {
        StreamFilter *filter = g_array_index(adapter->links, AdapterLink, i).filter;
        stream_filter_advance(filter, time);
        adapter->filters_due = MIN(adapter->filters_due, stream_filter_deadline(filter));
    }
}

static void tell_change(Adapter *adapter, const SatrunCommandChange *change)
{
    Instance *instance = &adapter->instance;
    layers_command_changed(adapter, change);
    if (!adapter->fault && adapter->calls->struct_size > offsetof(SatrunAdapter, command_changed) &&
        adapter->calls->command_changed)
        (void)INSTANCE_CALL(instance, FIRST_FAULT(adapter), adapter->calls->command_changed(instance->self, change));
}

/* Comes before any other call, so that the plugin never acts on a command whose end it has not heard. */
static void tell_changes(Adapter *adapter)
{
    adapter->receiving = SATRUN_NO_CHANNEL;
    adapter->listening = true;
    for (guint i = 0; i < adapter->changes->len && !adapter->fault; i++) {
        const SatrunCommandChange change = g_array_index(adapter->changes, SatrunCommandChange, i);
        adapter->earliest = MIN(adapter->earliest, change.time);
        adapter->latest = MAX(adapter->latest, change.time);
        adapter->now = change.time;
        tell_change(adapter, &change);
    }
    g_array_set_size(adapter->changes, 0);
    adapter->listening = false;
}

/* Lets the plugin use its link. False if it is broken. */
static bool start_listening(Adapter *adapter, uint32_t channel, Nanos time)
{
    if (adapter->changes->len)
        tell_changes(adapter);
    adapter->earliest = MIN(adapter->earliest, time);
    adapter->latest = MAX(adapter->latest, time);
    adapter->now = time;
    adapter->receiving = channel;
    advance_filters(adapter, time);
    return adapter->listening = !adapter->fault;
}

static bool stop_listening(Adapter *adapter, GError **error)
{
    adapter->listening = false;
    return !adapter->fault || fail(error, "%s", adapter->fault->message);
}

/* Offers `bytes` until the plugin wants more, and returns how many it took. */
static size_t offer(Adapter *adapter, bool datagram, Bytes bytes, const ArrivalTime *arrivals, size_t arrival_count)
{
    size_t at = 0, mark = 0;
    while (at < bytes.size) {
        while (mark + 1 < arrival_count && arrivals[mark + 1].offset <= at)
            mark++;
        SatrunInput input = {
            sizeof input, adapter->receiving,        arrivals[mark].time,           {bytes.data + at, bytes.size - at},
            datagram,     .sender = adapter->sender, .outgoing = adapter->overhears};
        size_t consumed = layers_receive(adapter, 0, &input);
        if (!consumed)
            break;
        at += consumed;
    }
    return at;
}

static void channel_keep(AdapterChannel *channel, Bytes bytes, Nanos time)
{
    if (!channel->waiting)
        channel->waiting = g_byte_array_new();
    /* With no mark to spare, bytes in the middle count as older than they are, which never makes them evidence. */
    channel->arrival_count = MIN(channel->arrival_count, MOST_ARRIVAL_TIMES - 1);
    channel->arrivals[channel->arrival_count++] = (ArrivalTime){channel->waiting->len, time};
    g_byte_array_append(channel->waiting, bytes.data, bytes.size);
}

static void channel_drop(AdapterChannel *channel, size_t size)
{
    if (!size)
        return;
    g_byte_array_remove_range(channel->waiting, 0, size);
    size_t kept = 0;
    for (size_t i = 0; channel->waiting->len && i < channel->arrival_count; i++)
        if (i + 1 == channel->arrival_count || channel->arrivals[i + 1].offset > size)
            channel->arrivals[kept++] =
                (ArrivalTime){MAX(channel->arrivals[i].offset, size) - size, channel->arrivals[i].time};
    channel->arrival_count = kept;
}

/* The stream filter would drop another host's packets, but layers must not take its frames for the satellite's. */
static bool is_foreign(const Adapter *adapter, uint32_t channel, Sender sender)
{
    if (!adapter->layer_count || sender == SENDER_UNKNOWN)
        return false;
    bool foreign = false;
    for (guint i = 0; i < adapter->links->len; i++) {
        const AdapterLink *link = &g_array_index(adapter->links, AdapterLink, i);
        if (link->telemetry_channel == channel && (link->only_sender == SENDER_UNKNOWN || link->only_sender == sender))
            return false;
        foreign |= link->telemetry_channel == channel;
    }
    return foreign;
}

void adapter_note_loss(Adapter *adapter)
{
    adapter->after_loss = true;
    for (size_t i = 0; i < adapter->layer_count; i++)
        adapter->layers[i].after_loss = true;
}

bool adapter_receive(Adapter *adapter, uint32_t channel, bool datagram, Bytes bytes, Nanos time, GError **error)
{
    return adapter_receive_from(adapter, channel, SENDER_UNKNOWN, datagram, bytes, time, error);
}

bool adapter_receive_from(Adapter *adapter, uint32_t channel, Sender sender, bool datagram, Bytes bytes, Nanos time,
                          GError **error)
{
    AdapterChannel *stream = channel_at(adapter, channel);
    adapter->sender = sender;
    stream->heard_at = time;
    stream->damage_told = false;
    if (!start_listening(adapter, channel, time) || !bytes.size)
        return stop_listening(adapter, error);
    if (is_foreign(adapter, channel, sender)) {
        adapter->counters.stray_frames++;
        return stop_listening(adapter, error);
    }
    if (!datagram && stream->arrival_count) {
        channel_keep(stream, bytes, time);
        Bytes all = {stream->waiting->data, stream->waiting->len};
        channel_drop(stream, offer(adapter, false, all, stream->arrivals, stream->arrival_count));
        return stop_listening(adapter, error);
    }
    size_t taken = offer(adapter, datagram, bytes, &(ArrivalTime){0, time}, 1);
    if (datagram && taken < bytes.size && layers_read_first(adapter))
        layers_lose(adapter, 0);
    if (datagram)
        adapter_note_rest(adapter, bytes, taken, time);
    else if (taken < bytes.size)
        channel_keep(stream, (Bytes){bytes.data + taken, bytes.size - taken}, time);
    return stop_listening(adapter, error);
}

bool adapter_overhear(Adapter *adapter, uint32_t channel, Bytes bytes, Nanos time, GError **error)
{
    adapter->overhears = true;
    bool sound = adapter_receive(adapter, channel, true, bytes, time, error);
    adapter->overhears = false;
    return sound;
}

bool adapter_has_turn(Adapter *adapter, uint32_t satellite, Nanos time, GError **error)
{
    Instance *instance = &adapter->instance;
    uint32_t go = 1;
    if (start_listening(adapter, SATRUN_NO_CHANNEL, time) &&
        adapter->calls->struct_size > offsetof(SatrunAdapter, turn) && adapter->calls->turn)
        (void)INSTANCE_CALL(instance, &adapter->fault, adapter->calls->turn(instance->self, satellite, &go));
    return stop_listening(adapter, error) && go;
}

size_t adapter_leftover(const Adapter *adapter, uint32_t channel)
{
    const AdapterChannel *stream =
        channel < adapter->channels->len ? &g_array_index(adapter->channels, AdapterChannel, channel) : NULL;
    return stream && stream->waiting ? stream->waiting->len : 0;
}

bool adapter_connected(Adapter *adapter, uint32_t channel, bool up, Nanos time, GError **error)
{
    Instance *instance = &adapter->instance;
    AdapterChannel *stream = channel_at(adapter, channel);
    adapter->counters.junk_bytes += adapter_leftover(adapter, channel);
    channel_drop(stream, adapter_leftover(adapter, channel));
    stream->up = up;
    stream->changed_at = time;
    stream->logged_in = stream->has_had_frame = false;
    start_listening(adapter, SATRUN_NO_CHANNEL, time);
    layers_connected(adapter, channel, up, time);
    if (!adapter->fault && adapter->calls->connected)
        (void)INSTANCE_CALL(instance, FIRST_FAULT(adapter),
                            adapter->calls->connected(instance->self, channel, up, time));
    adapter->next_tick = time;
    return adapter_tick(adapter, time, error);
}

bool adapter_ready(const Adapter *adapter, uint32_t channel)
{
    const AdapterChannel *stream =
        channel < adapter->channels->len ? &g_array_index(adapter->channels, AdapterChannel, channel) : NULL;
    return stream && stream->up && (stream->logged_in || !adapter->logs_in);
}

bool adapter_holds_commands(const Adapter *adapter)
{
    for (size_t i = 0; i < adapter->layer_count; i++)
        if (adapter->layers[i].holds)
            return true;
    return false;
}

Nanos adapter_next_tick(const Adapter *adapter)
{
    if (adapter->changes->len)
        return g_array_index(adapter->changes, SatrunCommandChange, 0).time;
    Nanos timer = adapter->now ? adapter->timer : NANOS_NEVER;
    return MIN(MIN(adapter->next_tick, timer), MIN(adapter->filters_due, layers_next_tick(adapter)));
}

bool adapter_tick(Adapter *adapter, Nanos time, GError **error)
{
    Instance *instance = &adapter->instance;
    Nanos next = NANOS_NEVER;
    bool other_reason = time >= MIN(adapter->filters_due, layers_next_tick(adapter)) || adapter->changes->len;
    start_listening(adapter, SATRUN_NO_CHANNEL, time);
    layers_tick(adapter, time);
    if (time < MIN(adapter->next_tick, adapter->timer) && other_reason)
        return stop_listening(adapter, error);
    if (time >= adapter->timer)
        adapter->timer = NANOS_NEVER;
    if (!adapter->fault && adapter->calls->tick &&
        INSTANCE_CALL(instance, FIRST_FAULT(adapter), adapter->calls->tick(instance->self, time, &next)) &&
        next <= time)
        instance_violation(instance, N_("asked for a tick that is not in the future"), FIRST_FAULT(adapter));
    adapter->next_tick = adapter->fault ? NANOS_NEVER : MIN(next, NANOS_NEVER);
    return stop_listening(adapter, error);
}

static bool check_limits(const Adapter *adapter, const SatrunMessage *message, GError **error)
{
    const SatrunLinkTraits *traits = adapter_link_traits(adapter, message->satellite);
    const char *label = adapter->instance.use->label;
    if (message->id > traits->max_id)
        return fail(error, "%s takes ids up to %u, not %u", label, traits->max_id, message->id);
    if (message->kind == SATRUN_COMMAND && message->data.size > traits->max_data)
        return fail(error, "%s takes commands of up to %u bytes, not %zu", label, traits->max_data, message->data.size);
    return true;
}

bool adapter_encode(Adapter *adapter, const SatrunMessage *message, Frames *frames, GError **error)
{
    Instance *instance = &adapter->instance;
    AdapterLink *link = &g_array_index(adapter->links, AdapterLink, message->satellite);
    bool is_command = message->kind == SATRUN_COMMAND && adapter->role == SATRUN_GROUND;
    Nanos now = MAX(message->time, adapter->now);
    if (is_command)
        adapter_command_over(adapter, message->satellite, now);
    tell_changes(adapter);
    adapter->now = now;
    if (adapter->fault)
        return fail(error, "%s", adapter->fault->message);
    *frames = (Frames){0};
    if (message->kind == SATRUN_TELEMETRY && layers_have_packet(adapter, message->id))
        return true;
    if (!check_limits(adapter, message, error))
        return false;
    SatrunMessage numbered = {.struct_size = sizeof numbered,
                              .kind = message->kind,
                              .satellite = message->satellite,
                              .id = message->id,
                              .data = message->data,
                              .safing = message->safing};
    if (message->kind == SATRUN_COMMAND)
        numbered.sequence = ++link->last_sequence;
    if (message->kind == SATRUN_TELEMETRY)
        numbered.sequence = message->sequence == 1;
    if (message->kind == SATRUN_REPLY) {
        numbered.sequence = message->sequence;
        numbered.refusal = message->refusal;
    }
    instance_start_output(instance);
    bool encoded = INSTANCE_CALL(instance, error, adapter->calls->encode(instance->self, &numbered));
    instance->emitting = false;
    bool may_be_silent = message->kind == SATRUN_REPLY && link->traits.flags & SATRUN_ASKS;
    if (encoded && !instance->output->len && !may_be_silent)
        encoded = instance_violation(instance, N_("encoded a message as no bytes at all"), error);
    if (instance->violation)
        instance_violation(instance, NULL, FIRST_FAULT(adapter));
    *frames = (Frames){{instance->output->data, instance->output->len},
                       (const size_t *)instance->frame_sizes->data,
                       instance->frame_sizes->len,
                       .sequence = numbered.sequence};
    const Frames plain = *frames;
    encoded = encoded && layers_wrap(adapter, adapter->layer_count, &numbered, frames, error);
    if (encoded && is_command)
        adapter_note_command(adapter, message, &plain, frames->acknowledged);
    return encoded;
}

bool adapter_broken(const Adapter *adapter)
{
    return adapter->fault != NULL;
}

AdapterCounters adapter_counters(const Adapter *adapter)
{
    AdapterCounters counters = adapter->counters;
    counters.late_copies += adapter->filtered.late_copies;
    counters.incomplete += adapter->filtered.incomplete;
    counters.other_streams = adapter->filtered.other_streams;
    return counters;
}
