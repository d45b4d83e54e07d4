/* The adapter framing: speaks any protocol whose frames the campaign lays out in YAML. */
#include "envelope.h"
#include "protocol.h"
#include "replies.h"

#include <satrun/options.h>

#define BIT(kind) (1U << (kind))

typedef struct {
    SatrunMessages messages;
    Protocol protocol;
    unsigned unlike[LAST_KIND + 1]; /* for each kind, those that it cannot be taken for */
    int first_byte;                 /* of every frame, or -1 */
    SatrunMap channels;             /* an unsigned for each: the kinds that are meant for this end */
    Replies replies;
    uint32_t sole_identity; /* for frames without a satellite field */
    uint8_t *buffer;        /* room for one frame; NULL until the first satellite brings the protocol */
} Framing;

static SatrunStatus framing_open(const SatrunHost *host, uint32_t role, void **self)
{
    Framing *framing = calloc(1, sizeof *framing);
    if (!framing)
        return satrun_fail(host, "out of memory");
    framing->messages.host = host;
    framing->messages.role = role;
    *self = framing;
    return SATRUN_OK;
}

static void framing_close(void *self)
{
    Framing *framing = self;
    satrun_messages_clear(&framing->messages);
    satrun_map_clear(&framing->channels);
    replies_clear(&framing->replies);
    free(framing->buffer);
    free(framing);
}

static SatrunStatus adopt_protocol(Framing *framing, const Protocol *protocol)
{
    const Layout *layouts = protocol->layouts;
    const Layout *incoming = &layouts[framing->messages.role == SATRUN_FRONT_END ? SATRUN_COMMAND : SATRUN_TELEMETRY];
    size_t max_data = 0;
    memcpy(&framing->protocol, protocol, sizeof *protocol);
    framing->messages.fragment_size = incoming->max_data;
    framing->messages.number_bits = incoming->keep_late_copies ? 0 : incoming->slots[SEQUENCE].bits;
    framing->first_byte = incoming->pattern[0];
    for (unsigned kind = FIRST_KIND; kind <= LAST_KIND; kind++) {
        const Layout *layout = &layouts[kind];
        for (unsigned other = FIRST_KIND; other <= LAST_KIND; other++)
            framing->unlike[kind] |= layouts_differ(layout, &layouts[other]) ? BIT(other) : 0;
        if (layout->present &&
            (!layout->header_size || layout->checked[0] != UINT8_MAX || layout->pattern[0] != framing->first_byte))
            framing->first_byte = -1;
        max_data = layout->max_data > max_data ? layout->max_data : max_data;
    }
    framing->buffer = malloc(MAX_OVERHEAD + max_data);
    return framing->buffer ? SATRUN_OK : satrun_fail(framing->messages.host, "out of memory");
}

static SatrunStatus take_protocol(Framing *framing, const SatrunOption *options)
{
    const SatrunHost *host = framing->messages.host;
    Protocol protocol;
    if (protocol_of_link(host, options, &protocol))
        return SATRUN_FAILED;
    if (!framing->buffer)
        return adopt_protocol(framing, &protocol);
    if (memcmp((const uint8_t *)&protocol, (const uint8_t *)&framing->protocol, sizeof protocol) != 0)
        return satrun_fail_at(host, satrun_option(options, "protocol"),
                              "another link on the same socket has another protocol");
    return SATRUN_OK;
}

static bool tells_apart(const Protocol *protocol)
{
    for (unsigned kind = FIRST_KIND; kind <= LAST_KIND; kind++)
        if (protocol->layouts[kind].present && !layout_has(&protocol->layouts[kind], SATELLITE))
            return false;
    return true;
}

static SatrunStatus expect_on_channel(Framing *framing, uint32_t channel, unsigned kind)
{
    const SatrunHost *host = framing->messages.host;
    if (channel == SATRUN_NO_CHANNEL)
        return SATRUN_OK;
    unsigned *kinds = satrun_map_find(&framing->channels, channel);
    if (!kinds)
        kinds = satrun_map_add(&framing->channels, channel, sizeof *kinds);
    if (!kinds)
        return satrun_fail(host, "out of memory");
    if (!framing->protocol.layouts[kind].present)
        return SATRUN_OK;
    if (*kinds & ~BIT(kind) & ~framing->unlike[kind])
        return satrun_fail(host, "replies and telemetry share a socket, so a kind or constant before their data must "
                                 "tell them apart");
    *kinds |= BIT(kind);
    return SATRUN_OK;
}

static SatrunStatus add_channels(Framing *framing, const SatrunSatellite *satellite)
{
    const SatrunMessages *messages = &framing->messages;
    const uint32_t channels[] = {
        [SATRUN_TELEMETRY] = satellite->telemetry_channel, [SATRUN_COMMAND] = satellite->command_channel};
    unsigned last_needed = messages->role == SATRUN_RECORDING ? SATRUN_TELEMETRY : SATRUN_COMMAND;
    for (unsigned kind = SATRUN_TELEMETRY; kind <= last_needed; kind++) {
        if (channels[kind] != SATRUN_NO_CHANNEL && !framing->protocol.layouts[kind].present)
            return satrun_fail(messages->host, "the link has a %s address, but the protocol has no such frame",
                               KIND_NAMES[kind]);
    }
    if (messages->role == SATRUN_FRONT_END)
        return expect_on_channel(framing, satellite->command_channel, SATRUN_COMMAND);
    if (messages->role == SATRUN_GROUND && expect_on_channel(framing, satellite->command_channel, SATRUN_REPLY))
        return SATRUN_FAILED;
    return expect_on_channel(framing, satellite->telemetry_channel, SATRUN_TELEMETRY);
}

/* The most data in one message. */
static size_t capacity(const Layout *layout)
{
    uint64_t by_index = layout->slots[INDEX].mask + 1 - layout->first_index, by_count = layout->slots[COUNT].mask;
    uint64_t frames = by_count && by_count < by_index ? by_count : by_index;
    return frames * layout->max_data < SATRUN_MAX_MESSAGE ? frames * layout->max_data : SATRUN_MAX_MESSAGE;
}

static SatrunStatus framing_add_satellite(void *self, const SatrunSatellite *satellite, SatrunLinkTraits *traits)
{
    Framing *framing = self;
    const SatrunHost *host = framing->messages.host;
    const Layout *layouts = framing->protocol.layouts, *command = &layouts[SATRUN_COMMAND];
    uint64_t identity = 0;
    if (take_protocol(framing, satellite->options) ||
        protocol_read_identity(host, &framing->protocol, satellite->options, framing->messages.role, &identity) ||
        add_channels(framing, satellite) || satrun_messages_add(&framing->messages, satellite, identity))
        return SATRUN_FAILED;
    framing->sole_identity = identity;
    traits->flags |= tells_apart(&framing->protocol) ? SATRUN_TELLS_APART : 0;
    traits->flags |= layouts[SATRUN_REPLY].present ? SATRUN_REPLIES : 0;
    for (unsigned kind = FIRST_KIND; kind <= LAST_KIND; kind++)
        traits->flags |= layout_needs_datagrams(&layouts[kind]) ? SATRUN_NEEDS_DATAGRAMS : 0;
    traits->identity = identity;
    traits->signature = layout_signature(&layouts[SATRUN_TELEMETRY], identity);
    traits->max_id = command->slots[ID].mask | layouts[SATRUN_TELEMETRY].slots[ID].mask;
    traits->max_data = capacity(command);
    if (command->padded && !layout_has(command, LENGTH)) {
        traits->flags |= SATRUN_PADS_TO_MULTIPLE;
        traits->least_data = command->max_data;
        traits->pad = command->pad;
    }
    return SATRUN_OK;
}

static bool counts_replies(const Framing *framing)
{
    const Layout *reply = &framing->protocol.layouts[SATRUN_REPLY];
    return reply->present && !layout_has(reply, SEQUENCE);
}

static uint32_t reply_id(const Framing *framing, uint32_t command_id)
{
    return command_id & framing->protocol.layouts[SATRUN_REPLY].slots[ID].mask;
}

static void take_frame(Framing *framing, SatrunFrame *frame, bool expected, const SatrunInput *input)
{
    if (!layout_has(&framing->protocol.layouts[frame->kind], SATELLITE))
        frame->identity = framing->sole_identity;
    /* A run's own recording holds the front end's replies too. */
    if (frame->kind == SATRUN_REPLY && framing->messages.role == SATRUN_RECORDING)
        return;
    if (expected && (frame->kind != SATRUN_REPLY || !counts_replies(framing)))
        satrun_messages_take(&framing->messages, frame, input);
    else if (!expected || !replies_take(&framing->replies, framing->messages.host, frame, input))
        framing->messages.host->count(framing->messages.host, SATRUN_STRAY_FRAMES, 1);
}

static SatrunStatus framing_receive(void *self, const SatrunInput *input, size_t *consumed)
{
    Framing *framing = self;
    const SatrunHost *host = framing->messages.host;
    const unsigned *known = satrun_map_find(&framing->channels, input->channel);
    unsigned expected = known ? *known : 0;
    bool may_grow = false;
    for (unsigned kind = FIRST_KIND; kind <= LAST_KIND; kind++) {
        const Layout *layout = &framing->protocol.layouts[kind];
        bool wanted = expected & BIT(kind), endless = !input->datagram && layout_needs_datagrams(layout);
        /* satrun refuses tcp:// for such frames, but a file to decode can be a stream too. */
        if (wanted && endless)
            return satrun_fail(host, "%s frames have no length and no fixed size, so they can come only over UDP",
                               KIND_NAMES[kind]);
        /* Other kinds are read too, to be skipped whole, unless they could be taken for what is expected. */
        if (!layout->present || endless || (!wanted && (expected & ~framing->unlike[kind])))
            continue;
        SatrunFrame frame;
        FrameState state = layout_read(layout, input->bytes, &frame, consumed);
        if (state == FRAME_GOOD) {
            frame.kind = kind;
            take_frame(framing, &frame, wanted, input);
            return SATRUN_OK;
        }
        may_grow |= state == FRAME_SHORT;
    }
    /* A datagram is never searched: with a weak checksum or none, that would find frames that nobody sent. */
    if (may_grow || input->datagram)
        return SATRUN_OK;
    if (framing->first_byte >= 0)
        return satrun_skip_junk(host, input->bytes, framing->first_byte, consumed);
    *consumed = 1;
    host->count(host, SATRUN_JUNK_BYTES, 1);
    return SATRUN_OK;
}

static SatrunStatus check_fit(const SatrunHost *host, const Layout *layout, const SatrunMessage *message)
{
    size_t size = message->data.size,
           last = size > layout->max_data && layout->max_data ? size % layout->max_data : size;
    if (!layout->present)
        return satrun_fail(host, "the protocol has no %s frame", KIND_NAMES[message->kind]);
    if (message->id > layout->slots[ID].mask && (message->kind != SATRUN_REPLY || layout_has(layout, ID)))
        return satrun_fail(host, "id %u does not fit in %u bits", message->id, layout->slots[ID].bits);
    if (size > capacity(layout))
        return satrun_fail(host, "%zu bytes of data are more than the %zu that fit", size, capacity(layout));
    if ((last || !size) && (int64_t)last + layout->length_bias < 0)
        return satrun_fail(host, "the length field cannot count fewer than %jd bytes of data", -layout->length_bias);
    return SATRUN_OK;
}

static SatrunStatus framing_encode(void *self, SatrunMessage *message)
{
    Framing *framing = self;
    const SatrunHost *host = framing->messages.host;
    const Layout *layout = &framing->protocol.layouts[message->kind];
    SatrunMember *member = satrun_messages_member(&framing->messages, message->satellite);
    if (check_fit(host, layout, message))
        return SATRUN_FAILED;
    if (message->kind == SATRUN_TELEMETRY)
        message->sequence = satrun_member_number(member, message);
    if (layout_has(layout, SEQUENCE))
        message->sequence &= layout->slots[SEQUENCE].mask;
    if (message->kind == SATRUN_COMMAND && counts_replies(framing) &&
        !replies_expect(&framing->replies, host, member, reply_id(framing, message->id), message))
        return satrun_fail(host, "out of memory");

    size_t size = message->data.size, full = layout->max_data;
    SatrunFrame frame = {.identity = member->identity,
                         .id = message->id,
                         .number = message->sequence,
                         .count = size ? (size + full - 1) / full : 1,
                         .refusal = message->refusal};
    for (size_t done = 0; frame.index < frame.count; frame.index++, done += full) {
        if (size)
            frame.data = (SatrunBytes){message->data.data + done, size - done < full ? size - done : full};
        host->emit(host, framing->buffer, layout_write(layout, &frame, framing->buffer));
    }
    return SATRUN_OK;
}

static SatrunStatus framing_connected(void *self, uint32_t channel, uint32_t up, int64_t time)
{
    Framing *framing = self;
    (void)time;
    if (!up) {
        satrun_messages_forget(&framing->messages, channel);
        replies_forget(&framing->replies, channel);
    }
    return SATRUN_OK;
}

static SatrunStatus framing_command_changed(void *self, const SatrunCommandChange *change)
{
    Framing *framing = self;
    if (change->state == SATRUN_WITHDRAWN)
        replies_withdraw(&framing->replies, satrun_messages_member(&framing->messages, change->satellite),
                         reply_id(framing, change->id));
    return satrun_reconnect_if_stalled(framing->messages.host, change);
}

static SatrunStatus framing_tick(void *self, int64_t time, int64_t *next)
{
    Framing *framing = self;
    replies_tick(&framing->replies, framing->messages.host, time, next);
    return SATRUN_OK;
}

static SatrunStatus check_options(const SatrunHost *host)
{
    Protocol protocol;
    for (const SatrunOption *definition = host->plugin_options->first; definition; definition = definition->next) {
        if (protocol_read(host, definition, &protocol))
            return SATRUN_FAILED;
    }
    return SATRUN_OK;
}

static const SatrunAdapter adapter = {
    .struct_size = sizeof adapter,
    .flags = SATRUN_HAS_FRONT_END,
    .about = {.name = "framing",
              .summary = SATRUN_MESSAGE("frames that the campaign lays out in YAML"),
              .usage = PROTOCOL_USAGE,
              .example = "satellite: 1\n"
                         "protocol:\n"
                         "  frame:\n"
                         "    - {field: sync, bits: 16, value: 0xA55A}\n"
                         "    - {field: kind, bits: 8, command: 1, reply: 2, telemetry: 3}\n"
                         "    - {field: status, bits: 8}\n"
                         "    - {field: satellite, bits: 8}\n"
                         "    - {field: id, bits: 16}\n"
                         "    - {field: sequence, bits: 32}\n"
                         "    - {field: index, bits: 16}\n"
                         "    - {field: count, bits: 16}\n"
                         "    - {field: length, bits: 16}\n"
                         "    - {field: data, max_bytes: 256}\n"
                         "    - {field: checksum, type: crc32}"},
    .open = framing_open,
    .close = framing_close,
    .add_satellite = framing_add_satellite,
    .receive = framing_receive,
    .encode = framing_encode,
    .connected = framing_connected,
    .tick = framing_tick,
    .command_changed = framing_command_changed,
};

static const SatrunAdapter *const adapters[] = {&adapter, NULL};
static const SatrunLayer *const layers[] = {&ENVELOPE_LAYER, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD,   .name = "framing",
                                    .version = "1.0.0",   .usage = "NAME: a protocol, which links then name",
                                    .adapters = adapters, .check_options = check_options,
                                    .layers = layers};

SATRUN_EXPORT(plugin)
