/* A packet is put together only from frames of one sender, spacecraft and virtual channel whose counts follow each
 * other. A bad frame thus shows on its own channel as a skipped count, unless so much was lost that the count went
 * round. `junk_bytes` guards against that. */
#include "downlink.h"

#include "packets.h"

#include <satrun/bytes.h>
#include <satrun/coding.h>
#include <satrun/crc.h>

enum { AOS_IDLE_CHANNEL = 63, MOST_CHANNELS = 1024, LONGEST_STEP = 32, FRAMES_FOR_A_ROUND = 200 };

#define LATE_TIME (2 * SATRUN_SECOND)
#define VERY_MANY_BYTES (UINT64_C(1) << 32)

static const uint8_t MARKER_BYTES[] = {MARKER >> 24, MARKER >> 16 & 0xFF, MARKER >> 8 & 0xFF, MARKER & 0xFF};

typedef struct {
    uint32_t spacecraft, channel, count, master_count, first;
    bool replayed, holds_packets;
    const uint8_t *bytes;
    SatrunBytes field;
    const uint8_t *control; /* or NULL */
} Frame;

typedef struct {
    bool seen;
    uint32_t count, connection;
    int64_t time;
} LiveCount;

typedef struct {
    uint32_t last;
    LiveCount live;
} MasterChannel;

typedef struct {
    bool seen, had_packets;
    uint32_t count;
    int64_t time;
    LiveCount live;
    uint64_t junk_bytes;
    Packets packets;
} VirtualChannel;

void downlink_clear(Downlink *downlink)
{
    for (size_t i = 0; i < downlink->channels.capacity; i++)
        if (downlink->channels.slots[i].block)
            packets_clear(&((VirtualChannel *)downlink->channels.slots[i].block)->packets);
    satrun_map_clear(&downlink->channels);
    satrun_map_clear(&downlink->masters);
}

void downlink_break(Downlink *downlink)
{
    downlink->connection++;
    downlink->junk_bytes += VERY_MANY_BYTES;
    downlink->hunting = false;
}

/* False if it is no good frame. */
static bool read_frame(const TelemetrySettings *settings, const uint8_t *bytes, Frame *frame)
{
    uint32_t id = satrun_get_be(bytes, 2);
    size_t start = telemetry_header_size(settings);
    bool has_control = settings->aos ? settings->clcw : bytes[1] & 1;
    if (id >> 14 != (settings->aos ? 1 : 0) || (settings->crc && satrun_crc16(bytes, settings->bytes) != 0))
        return false;
    if (settings->aos) {
        *frame = (Frame){id >> 6 & 0xFF, id & 0x3F, satrun_get_be(bytes + 2, 3), .replayed = bytes[5] & 0x80,
                         .holds_packets = true};
    } else {
        *frame = (Frame){id >> 4 & 0x3FF, id >> 1 & 7, bytes[3], bytes[2], .holds_packets = !(bytes[4] & 0x40)};
    }
    frame->first = satrun_get_be(bytes + start - 2, 2) & 0x7FF;
    if (settings->aos && frame->channel == AOS_IDLE_CHANNEL)
        frame->first = ONLY_IDLE_DATA;
    if (!settings->aos && bytes[4] & 0x80) /* a secondary header */
        start += (bytes[start] & 0x3F) + 1;
    size_t end = settings->bytes - telemetry_trailer_size(settings, has_control);
    frame->bytes = bytes;
    frame->field = (SatrunBytes){bytes + start, end - start};
    frame->control = has_control ? bytes + end : NULL;
    return start < end;
}

static void *find_or_add(SatrunMap *map, uint64_t key, size_t size)
{
    void *block = satrun_map_find(map, key);
    return block || map->count == MOST_CHANNELS ? block : satrun_map_add(map, key, size);
}

/* False for a frame that is late or played back. Its count is followed only once the live one has stopped. */
static bool follow_live(const Downlink *downlink, LiveCount *live, uint32_t count, uint32_t mask, int64_t time)
{
    if (live->seen && live->connection == downlink->connection && ((count - live->count) & mask) > LONGEST_STEP &&
        time - live->time < LATE_TIME)
        return false;
    *live = (LiveCount){true, count, downlink->connection, time};
    return true;
}

/* The master count shows a loss or an old frame at once, however seldom that frame's own channel sends. */
static bool skips_master_count(Downlink *downlink, const Frame *frame, uint64_t source, int64_t time, bool *live)
{
    if (downlink->settings->aos || downlink->settings->filtered)
        return false;
    MasterChannel *master = find_or_add(&downlink->masters, source, sizeof *master);
    if (!master)
        return true;
    bool skips = master->live.seen && frame->master_count != ((master->last + 1) & 0xFF);
    master->last = frame->master_count;
    *live &= follow_live(downlink, &master->live, frame->master_count, 0xFF, time);
    return skips;
}

/* A network may deliver a datagram twice, and then nothing is lost. */
static bool is_copy(Downlink *downlink, const Frame *frame, const SatrunInput *input)
{
    size_t size = downlink->settings->bytes;
    if (downlink->has_frame && input->sender == downlink->last_sender &&
        input->time - downlink->last_time < LATE_TIME && memcmp(downlink->last, frame->bytes, size) == 0)
        return true;
    memcpy(downlink->last, frame->bytes, size);
    downlink->last_sender = input->sender;
    downlink->last_time = input->time;
    return false;
}

/* One sender's reports are followed, until it falls silent. */
static void take_control(Downlink *downlink, const uint8_t *word, uint64_t source, int64_t time)
{
    if (source != downlink->control_source) {
        if (downlink->control_source && time - downlink->control_time < LATE_TIME)
            return;
        downlink->events.restart(downlink->events.context);
    }
    downlink->control_source = source;
    downlink->control_time = time;
    downlink->events.control(downlink->events.context, word, time);
}

static void take_frame(Downlink *downlink, const Frame *frame, const SatrunInput *input)
{
    const SatrunHost *host = downlink->host;
    const TelemetrySettings *settings = downlink->settings;
    if ((settings->spacecraft != NOT_GIVEN && frame->spacecraft != settings->spacecraft) ||
        (frame->replayed && !downlink->recording)) {
        host->count(host, SATRUN_STRAY_FRAMES, 1);
        return;
    }
    /* Never 0, and the low byte is left for the channel. */
    uint64_t source = (input->sender * UINT64_C(0x9E3779B97F4A7C15)) >> 19 << 19 | 1 << 18 | frame->spacecraft << 8;
    VirtualChannel *channel =
        find_or_add(&downlink->channels, source | frame->replayed << 6 | frame->channel, sizeof *channel);
    if (!channel) { /* so many can only come from noise, which must not keep out the real ones */
        downlink_clear(downlink);
        downlink->events.restart(downlink->events.context);
        satrun_layer_lose(host, settings->bytes);
        return;
    }
    uint32_t mask = settings->aos ? 0xFFFFFF : 0xFF;
    bool blind = channel->seen && downlink->junk_bytes - channel->junk_bytes > FRAMES_FOR_A_ROUND * settings->bytes;
    bool skips = channel->seen && frame->count != ((channel->count + 1) & mask);
    bool live = follow_live(downlink, &channel->live, frame->count, mask, input->time) && !frame->replayed;
    bool is_read = settings->channels >> frame->channel & 1;
    bool idle = frame->holds_packets && frame->first == ONLY_IDLE_DATA;
    bool wanted = !idle && frame->holds_packets && is_read;
    if (skips && (frame->count < channel->count || input->time - channel->time > SATRUN_SECOND))
        downlink->events.restart(downlink->events.context);
    if (skips || blind)
        packets_break(&channel->packets, host);
    channel->had_packets |= wanted;
    if (skips_master_count(downlink, frame, source, input->time, &live) || (skips && channel->had_packets))
        host->lost(host, 0);
    channel->seen = true;
    channel->count = frame->count;
    channel->time = input->time;
    channel->junk_bytes = downlink->junk_bytes;

    if (wanted)
        packets_take(&channel->packets, host, frame->field, frame->first, input->time);
    else if (!idle)
        host->count(host, SATRUN_STRAY_FRAMES, 1);
    if (frame->control && (live || downlink->recording) && (idle || is_read))
        take_control(downlink, frame->control, source, input->time);
}

/* How far to go from bytes that are no frame. */
static size_t junk_size(const TelemetrySettings *settings, const SatrunInput *input)
{
    SatrunBytes bytes = input->bytes;
    if (settings->marker) {
        const uint8_t *next = memchr(bytes.data + 1, MARKER >> 24, bytes.size - 1);
        return next ? (size_t)(next - bytes.data) : bytes.size;
    }
    /* Without a marker, only the CRC can find a frame again in a stream that has lost bytes. */
    size_t size = settings->crc && !input->datagram ? 1 : telemetry_wire_size(settings);
    return size < bytes.size ? size : bytes.size;
}

static bool find_frame(Downlink *downlink, const SatrunInput *input, Frame *frame)
{
    const TelemetrySettings *settings = downlink->settings;
    const uint8_t *bytes = input->bytes.data + (settings->marker ? MARKER_SIZE : 0);
    if (settings->randomised) {
        satrun_randomise(SATRUN_TM_SEQUENCE, bytes, settings->bytes, downlink->plain);
        bytes = downlink->plain;
    }
    if (!read_frame(settings, bytes, frame))
        return false;
    /* A CRC that is tried at every byte fits by chance too often. */
    bool guessed = downlink->hunting && !settings->marker && downlink->has_frame;
    return !guessed || frame->spacecraft == downlink->last_spacecraft;
}

/* Without a CRC, a frame that lost its end would be filled up with the next one. It then holds that one's marker, and
 * none follows it. Data may look like a marker too, so only the bytes after the frame can decide. */
static bool holds_marker(SatrunBytes bytes, size_t wire_size)
{
    size_t end = bytes.size < wire_size + MARKER_SIZE - 1 ? bytes.size : wire_size + MARKER_SIZE - 1;
    const uint8_t *last = bytes.data + end - MARKER_SIZE;
    for (const uint8_t *at = bytes.data; (at = memchr(at + 1, MARKER_BYTES[0], last - at));)
        if (memcmp(at, MARKER_BYTES, MARKER_SIZE) == 0)
            return true;
    return false;
}

void downlink_receive(Downlink *downlink, const SatrunInput *input, size_t *consumed)
{
    const TelemetrySettings *settings = downlink->settings;
    size_t size = input->bytes.size, wire_size = telemetry_wire_size(settings);
    bool may_start =
        !settings->marker || memcmp(input->bytes.data, MARKER_BYTES, size < MARKER_SIZE ? size : MARKER_SIZE) == 0;
    if (input->after_loss)
        downlink->junk_bytes += VERY_MANY_BYTES;
    if (may_start && size < wire_size && !input->datagram)
        return;
    if (may_start && settings->marker && !settings->crc && !input->datagram) {
        bool can_tell = size >= wire_size + MARKER_SIZE;
        bool followed = can_tell && memcmp(input->bytes.data + wire_size, MARKER_BYTES, MARKER_SIZE) == 0;
        may_start = followed || !holds_marker(input->bytes, wire_size);
        if (!may_start && !can_tell)
            return;
    }
    Frame frame;
    if (may_start && size >= wire_size && find_frame(downlink, input, &frame)) {
        *consumed = wire_size;
        if (input->datagram && is_copy(downlink, &frame, input))
            downlink->host->count(downlink->host, SATRUN_LATE_COPIES, 1);
        else
            take_frame(downlink, &frame, input);
        downlink->hunting = false;
        downlink->has_frame = true;
        downlink->last_spacecraft = frame.spacecraft;
        return;
    }
    *consumed = junk_size(settings, input);
    downlink->hunting = settings->crc && !input->datagram;
    downlink->junk_bytes += *consumed;
    satrun_layer_lose(downlink->host, *consumed);
}
