/* The layer frames: CCSDS transfer frames around space packets. */
#include "downlink.h"
#include "downlink_write.h"
#include "farm.h"
#include "fop.h"

#include <satrun/options.h>

#define IDLE_FRAME_PERIOD (SATRUN_SECOND / 10)

typedef struct {
    const SatrunHost *host;
    Settings settings;
    uint32_t role, command_channel, telemetry_channel;
    /* On the ground */
    bool cop1;
    Downlink downlink;
    Fop fop;
    /* In the simulator */
    DownlinkWriter writer;
    Clcw *farm;
    bool telemetry_up;
} Frames;

static void take_control(void *context, const uint8_t *word, int64_t time)
{
    Frames *frames = context;
    const Settings *settings = &frames->settings;
    Clcw clcw;
    if (!clcw_read(word, &clcw) || (settings->command.present && clcw.channel != settings->command.channel))
        return;
    if (settings->telemetry.clcw_id != NOT_GIVEN) {
        const SatrunMessage packet = {sizeof packet, SATRUN_TELEMETRY,         0, settings->telemetry.clcw_id,
                                      .time = time,  .data = {word, CLCW_SIZE}};
        frames->host->deliver(frames->host, &packet);
    }
    if (frames->cop1)
        fop_take_clcw(&frames->fop, clcw, time);
}

static void note_restart(void *context)
{
    Frames *frames = context;
    if (frames->cop1)
        fop_note_restart(&frames->fop);
}

static SatrunStatus frames_open(const SatrunHost *host, const SatrunLayerSetup *setup, SatrunLayerTraits *traits,
                                void **self)
{
    Settings read;
    if (settings_read(host, setup->options, &read))
        return SATRUN_FAILED;
    bool cop1 = read.command.cop1 && setup->role == SATRUN_GROUND && setup->command_channel != SATRUN_NO_CHANNEL;
    if (cop1 && setup->telemetry_channel == SATRUN_NO_CHANNEL)
        return satrun_fail_at(host, setup->options, "cop1 needs a telemetry address on this link, for the CLCW");
    Frames *frames = malloc(sizeof *frames);
    if (!frames)
        return satrun_fail(host, "out of memory");
    const Settings *settings = &frames->settings;
    *frames = (Frames){
        host,
        read,
        setup->role,
        setup->command_channel,
        setup->telemetry_channel,
        cop1,
        .downlink = {host, &settings->telemetry, setup->role == SATRUN_RECORDING,
                     .events = {frames, take_control, note_restart}},
        .fop = {host, &settings->command, setup->command_channel, setup->stale_after,
                .round_trip = setup->lag > read.command.repeat_after ? setup->lag : read.command.repeat_after},
        .writer = {.host = host, .settings = &settings->telemetry},
        .farm = setup->simulated,
    };
    traits->flags = SATRUN_LAYER_ONE_SATELLITE | (read.command.present ? 0 : SATRUN_LAYER_SKIPS_COMMANDS) |
                    (read.telemetry.present ? 0 : SATRUN_LAYER_SKIPS_TELEMETRY);
    if (read.telemetry.present && read.telemetry.clcw_id != NOT_GIVEN) {
        traits->flags |= SATRUN_LAYER_HAS_PACKET;
        traits->packet_id = read.telemetry.clcw_id;
    }
    *self = frames;
    return SATRUN_OK;
}

static void frames_close(void *self)
{
    downlink_clear(&((Frames *)self)->downlink);
    free(self);
}

static void receive_command(Frames *frames, const SatrunInput *input, size_t *consumed)
{
    const SatrunHost *host = frames->host;
    TcBuffer buffer;
    TcFrame frame;
    size_t size;
    TcState state = tc_read(&frames->settings.command, input->bytes, &buffer, &frame, &size);
    /* A datagram is searched only for the start of a CLTU. */
    if (state == TC_SHORT || (state == TC_JUNK && input->datagram && !frames->settings.command.cltu))
        return;
    *consumed = size;
    if (state == TC_JUNK)
        host->count(host, SATRUN_JUNK_BYTES, size);
    else if (state == TC_STRAY)
        host->count(host, SATRUN_STRAY_FRAMES, 1);
    else if (farm_take(frames->farm, &frame))
        host->pass(host, frame.data, input->time);
}

static SatrunStatus frames_receive(void *self, const SatrunInput *input, size_t *consumed)
{
    Frames *frames = self;
    if (frames->role == SATRUN_FRONT_END) {
        receive_command(frames, input, consumed);
    } else if (input->channel == frames->telemetry_channel) {
        downlink_receive(&frames->downlink, input, consumed);
    } else {
        *consumed = input->bytes.size;
        frames->host->count(frames->host, SATRUN_JUNK_BYTES, *consumed);
    }
    return SATRUN_OK;
}

static Clcw simulated_clcw(const Frames *frames)
{
    Clcw clcw = *frames->farm;
    clcw.channel = frames->settings.command.channel;
    return clcw;
}

static SatrunStatus frames_wrap(void *self, SatrunOutput *output)
{
    Frames *frames = self;
    const SatrunHost *host = frames->host;
    const CommandSettings *settings = &frames->settings.command;
    if (frames->role == SATRUN_FRONT_END)
        return downlink_emit(&frames->writer, output->bytes, simulated_clcw(frames));
    if (output->bytes.size > tc_most_data(settings))
        return satrun_fail(host, "%zu bytes are more than the %zu that fit in a TC frame", output->bytes.size,
                           tc_most_data(settings));
    if (frames->cop1 && output->message)
        return fop_wrap(&frames->fop, output);
    TcBuffer buffer;
    SatrunBytes wire = tc_write(settings, (TcFrame){TC_BYPASS, 0, output->bytes}, &buffer);
    host->emit(host, wire.data, wire.size);
    return SATRUN_OK;
}

static SatrunStatus frames_connected(void *self, uint32_t channel, uint32_t up, int64_t time)
{
    Frames *frames = self;
    (void)time;
    if (channel == frames->telemetry_channel) {
        frames->telemetry_up = up;
        downlink_break(&frames->downlink);
    }
    if (frames->cop1 && (channel == frames->telemetry_channel || !frames->fop.has_clcw))
        fop_forget_clcw(&frames->fop);
    return SATRUN_OK;
}

/* A radio sends frames all the time, so a CLCW does not wait for the next packet. */
static SatrunStatus frames_tick(void *self, int64_t time, int64_t *next)
{
    Frames *frames = self;
    if (frames->role == SATRUN_FRONT_END && frames->telemetry_up && frames->settings.telemetry.clcw) {
        downlink_send_idle(&frames->writer, frames->telemetry_channel, simulated_clcw(frames));
        *next = time + IDLE_FRAME_PERIOD;
    }
    return SATRUN_OK;
}

static SatrunStatus frames_command_changed(void *self, const SatrunCommandChange *change)
{
    Frames *frames = self;
    if (frames->cop1)
        fop_command_changed(&frames->fop, change);
    return SATRUN_OK;
}

static const SatrunLayer layer = {
    .struct_size = sizeof layer,
    .about = {.name = "frames",
              .summary = SATRUN_MESSAGE("CCSDS TM, AOS and TC transfer frames, with CLTUs and COP-1"),
              .usage = "telemetry: {format: tm or aos, bytes, crc, asm, randomised, skip_bytes, spacecraft, channels,\n"
                       "  filtered, clcw, clcw_id, insert_bytes, header_check}\n"
                       "command: {spacecraft, channel, map, crc, randomised, cltu, cop1, repeat_s, unlock}",
              .example = "telemetry: {format: tm, bytes: 128, crc: true, asm: true, randomised: true}\n"
                         "command: {spacecraft: 42, crc: true, randomised: true, cltu: true}"},
    .open = frames_open,
    .close = frames_close,
    .receive = frames_receive,
    .wrap = frames_wrap,
    .connected = frames_connected,
    .tick = frames_tick,
    .command_changed = frames_command_changed,
};

static const SatrunLayer *const layers[] = {&layer, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "frames", .version = "1.0.0", .layers = layers};

SATRUN_EXPORT(plugin)
