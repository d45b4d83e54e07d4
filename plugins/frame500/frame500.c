/* The adapter frame500: frames of 520 bytes, each with up to 500 bytes of one satellite's message. */
#include <satrun/bytes.h>
#include <satrun/crc.h>
#include <satrun/messages.h>
#include <satrun/options.h>

enum { SYNC = 0xEB90, DATA_SIZE = 500, FRAME_SIZE = 520 };
enum {
    KIND = 2,
    STATUS = 3,
    SATELLITE = 4,
    ID = 6,
    NUMBER = 8,
    INDEX = 12,
    COUNT = 14,
    LENGTH = 16,
    DATA = 18,
    CRC = 518
};
enum { WIRE_COMMAND = 1, WIRE_REPLY, WIRE_TELEMETRY };

static const uint8_t TO_WIRE[] = {
    [SATRUN_COMMAND] = WIRE_COMMAND, [SATRUN_REPLY] = WIRE_REPLY, [SATRUN_TELEMETRY] = WIRE_TELEMETRY};
static const uint8_t FROM_WIRE[] = {
    [WIRE_COMMAND] = SATRUN_COMMAND, [WIRE_REPLY] = SATRUN_REPLY, [WIRE_TELEMETRY] = SATRUN_TELEMETRY};

static SatrunStatus frame500_open(const SatrunHost *host, uint32_t role, void **self)
{
    SatrunMessages *messages = malloc(sizeof *messages);
    if (!messages)
        return satrun_fail(host, "out of memory");
    *messages = (SatrunMessages){.host = host, .role = role, .fragment_size = DATA_SIZE, .number_bits = 32};
    *self = messages;
    return SATRUN_OK;
}

static void frame500_close(void *self)
{
    satrun_messages_clear(self);
    free(self);
}

static SatrunStatus frame500_add_satellite(void *self, const SatrunSatellite *satellite, SatrunLinkTraits *traits)
{
    static const char *const keys[] = {"satellite", NULL};
    SatrunMessages *messages = self;
    const SatrunHost *host = messages->host;
    uint64_t identity = 0;
    if (satrun_check_keys(host, satellite->options, keys) ||
        (messages->role != SATRUN_RECORDING && satrun_require(host, satellite->options, "satellite")) ||
        satrun_option_uint(host, satellite->options, "satellite", 0, UINT16_MAX, &identity))
        return SATRUN_FAILED;
    traits->flags = SATRUN_TELLS_APART | SATRUN_REPLIES;
    traits->identity = identity;
    traits->signature = (SatrunSignature){FRAME_SIZE, SATELLITE, 0xFFFF0000, identity << 16};
    traits->max_id = UINT16_MAX;
    traits->max_data = DATA_SIZE * UINT16_MAX;
    return satrun_messages_add(messages, satellite, identity);
}

/* The CRC comes last, so that junk seldom costs one. */
static int read_frame(const uint8_t *bytes, SatrunFrame *frame)
{
    if (satrun_get_be(bytes, 2) != SYNC || bytes[KIND] < WIRE_COMMAND || bytes[KIND] > WIRE_TELEMETRY)
        return 0;
    *frame = (SatrunFrame){
        .kind = FROM_WIRE[bytes[KIND]],
        .identity = satrun_get_be(bytes + SATELLITE, 2),
        .id = satrun_get_be(bytes + ID, 2),
        .number = satrun_get_be(bytes + NUMBER, 4),
        .index = satrun_get_be(bytes + INDEX, 2),
        .count = satrun_get_be(bytes + COUNT, 2),
        .refusal = bytes[KIND] == WIRE_REPLY ? bytes[STATUS] : 0,
        .data = {bytes + DATA, satrun_get_be(bytes + LENGTH, 2)},
    };
    return frame->data.size <= DATA_SIZE && satrun_crc16(bytes, FRAME_SIZE) == 0;
}

static SatrunStatus frame500_receive(void *self, const SatrunInput *input, size_t *consumed)
{
    SatrunMessages *messages = self;
    SatrunFrame frame;
    if (input->bytes.size < FRAME_SIZE)
        return SATRUN_OK;
    if (!read_frame(input->bytes.data, &frame))
        return satrun_skip_junk(messages->host, input->bytes, SYNC >> 8, consumed);
    satrun_messages_take(messages, &frame, input);
    *consumed = FRAME_SIZE;
    return SATRUN_OK;
}

static SatrunStatus frame500_encode(void *self, SatrunMessage *message)
{
    const SatrunMessages *messages = self;
    SatrunMember *member = satrun_messages_member(messages, message->satellite);
    size_t size = message->data.size, count = size ? (size + DATA_SIZE - 1) / DATA_SIZE : 1;
    if (count > UINT16_MAX)
        return satrun_fail(messages->host, "%zu bytes do not fit in 65535 frames", size);
    if (message->kind == SATRUN_TELEMETRY)
        message->sequence = satrun_member_number(member, message);
    message->sequence &= UINT32_MAX;

    for (size_t index = 0; index < count; index++) {
        size_t length = index + 1 < count ? DATA_SIZE : size - index * DATA_SIZE;
        uint8_t frame[FRAME_SIZE] = {SYNC >> 8, SYNC & 0xFF, TO_WIRE[message->kind]};
        frame[STATUS] = message->refusal > UINT8_MAX ? UINT8_MAX : message->refusal;
        satrun_put_be(frame + SATELLITE, 2, member->identity);
        satrun_put_be(frame + ID, 2, message->id);
        satrun_put_be(frame + NUMBER, 4, message->sequence);
        satrun_put_be(frame + INDEX, 2, index);
        satrun_put_be(frame + COUNT, 2, count);
        satrun_put_be(frame + LENGTH, 2, length);
        if (length)
            memcpy(frame + DATA, message->data.data + index * DATA_SIZE, length);
        satrun_put_be(frame + CRC, 2, satrun_crc16(frame, CRC));
        messages->host->emit(messages->host, frame, FRAME_SIZE);
    }
    return SATRUN_OK;
}

static SatrunStatus frame500_connected(void *self, uint32_t channel, uint32_t up, int64_t time)
{
    (void)time;
    if (!up)
        satrun_messages_forget(self, channel);
    return SATRUN_OK;
}

static SatrunStatus frame500_command_changed(void *self, const SatrunCommandChange *change)
{
    return satrun_reconnect_if_stalled(((const SatrunMessages *)self)->host, change);
}

static const SatrunAdapter adapter = {
    .struct_size = sizeof adapter,
    .flags = SATRUN_HAS_FRONT_END,
    .about = {.name = "frame500",
              .summary = SATRUN_MESSAGE("520-byte frames with a satellite number, fragments, a CRC and replies"),
              .usage = "satellite: its number in the frames, 0 to 65535",
              .example = "satellite: 1"},
    .open = frame500_open,
    .close = frame500_close,
    .add_satellite = frame500_add_satellite,
    .receive = frame500_receive,
    .encode = frame500_encode,
    .connected = frame500_connected,
    .command_changed = frame500_command_changed,
};

static const SatrunAdapter *const adapters[] = {&adapter, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "frame500", .version = "1.0.0", .adapters = adapters};

SATRUN_EXPORT(plugin)
