#include "envelope.h"

#include "protocol.h"

typedef struct {
    const SatrunHost *host;
    uint32_t incoming, outgoing; /* kinds of frame */
    Protocol protocol;
    bool takes_all;
    uint64_t identity, count;
    uint8_t buffer[]; /* room for one frame */
} Envelope;

static SatrunStatus check_protocol(const SatrunHost *host, const SatrunOption *option, const Protocol *protocol)
{
    for (unsigned kind = SATRUN_TELEMETRY; kind <= SATRUN_COMMAND; kind++) {
        const Layout *layout = &protocol->layouts[kind];
        if (layout_has(layout, INDEX))
            return satrun_fail_at(host, option,
                                  "an envelope holds whole packets or frames, so it has no index or count");
        if (layout->present && !layout->max_data)
            return satrun_fail_at(host, option, "the %s frame of an envelope needs a data field", KIND_NAMES[kind]);
    }
    if (protocol->layouts[SATRUN_REPLY].present)
        return satrun_fail_at(host, option, "an envelope has no replies; for those, use framing as the adapter");
    return SATRUN_OK;
}

static SatrunStatus envelope_open(const SatrunHost *host, const SatrunLayerSetup *setup, SatrunLayerTraits *traits,
                                  void **self)
{
    Protocol protocol;
    uint64_t identity = 0;
    if (protocol_of_link(host, setup->options, &protocol) ||
        check_protocol(host, satrun_option(setup->options, "protocol"), &protocol) ||
        protocol_read_identity(host, &protocol, setup->options, setup->role, &identity))
        return SATRUN_FAILED;
    const Layout *command = &protocol.layouts[SATRUN_COMMAND], *telemetry = &protocol.layouts[SATRUN_TELEMETRY];
    bool simulates = setup->role == SATRUN_FRONT_END;
    Envelope *envelope = malloc(sizeof *envelope + MAX_OVERHEAD + (simulates ? telemetry : command)->max_data);
    if (!envelope)
        return satrun_fail(host, "out of memory");
    *envelope = (Envelope){host,
                           simulates ? SATRUN_COMMAND : SATRUN_TELEMETRY,
                           simulates ? SATRUN_TELEMETRY : SATRUN_COMMAND,
                           .protocol = protocol,
                           .takes_all = !satrun_option(setup->options, "satellite"),
                           .identity = identity};
    traits->flags =
        (command->present ? 0 : SATRUN_LAYER_SKIPS_COMMANDS) | (telemetry->present ? 0 : SATRUN_LAYER_SKIPS_TELEMETRY);
    if (layout_needs_datagrams(command) || layout_needs_datagrams(telemetry))
        traits->flags |= SATRUN_LAYER_NEEDS_DATAGRAMS;
    *self = envelope;
    return SATRUN_OK;
}

static SatrunStatus envelope_receive(void *self, const SatrunInput *input, size_t *consumed)
{
    const Envelope *envelope = self;
    const SatrunHost *host = envelope->host;
    const Layout *layout = &envelope->protocol.layouts[envelope->incoming];
    if (!input->datagram && layout_needs_datagrams(layout))
        return satrun_fail(host, "its frames have no length and no fixed size, so they can come only over UDP");
    SatrunFrame frame;
    FrameState state = layout_read(layout, input->bytes, &frame, consumed);
    if (state == FRAME_GOOD &&
        (envelope->takes_all || !layout_has(layout, SATELLITE) || frame.identity == envelope->identity))
        host->pass(host, frame.data, input->time);
    else if (state == FRAME_GOOD)
        host->count(host, SATRUN_STRAY_FRAMES, 1);
    else if (input->datagram || state == FRAME_WRONG) /* a datagram is never searched */
        satrun_layer_lose(host, *consumed = input->datagram ? input->bytes.size : 1);
    return SATRUN_OK;
}

static SatrunStatus envelope_wrap(void *self, SatrunOutput *output)
{
    Envelope *envelope = self;
    const SatrunHost *host = envelope->host;
    const Layout *layout = &envelope->protocol.layouts[envelope->outgoing];
    const SatrunFrame frame = {.identity = envelope->identity,
                               .id = output->message ? output->message->id : 0,
                               .number = envelope->count + 1,
                               .data = output->bytes};
    if (frame.data.size > layout->max_data || (int64_t)frame.data.size + layout->length_bias < 0)
        return satrun_fail(host, "%zu bytes do not fit in the envelope", frame.data.size);
    if (layout_has(layout, ID) && frame.id > layout->slots[ID].mask)
        return satrun_fail(host, "id %u does not fit in %u bits", frame.id, layout->slots[ID].bits);
    envelope->count++;
    host->emit(host, envelope->buffer, layout_write(layout, &frame, envelope->buffer));
    return SATRUN_OK;
}

const SatrunLayer ENVELOPE_LAYER = {
    .struct_size = sizeof(SatrunLayer),
    .about = {.name = "framing",
              .summary = SATRUN_MESSAGE("an envelope that the campaign lays out in YAML"),
              .usage = PROTOCOL_USAGE,
              .example = "protocol:\n"
                         "  frame:\n"
                         "    - {field: sync, bits: 16, value: 0xA55A}\n"
                         "    - {field: length, bits: 16}\n"
                         "    - {field: data, max_bytes: 2048}\n"
                         "    - {field: checksum, type: crc32c}"},
    .open = envelope_open,
    .close = free,
    .receive = envelope_receive,
    .wrap = envelope_wrap,
};
