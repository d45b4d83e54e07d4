/* The adapter @NAME@. Change the layout to that of your front end. This one, big-endian, is:
 *     sync (2), kind (1), status (1), satellite (1), id (2), number (2), length (2), data, CRC-16 of all that (2) */
#include <satrun/bytes.h>
#include <satrun/crc.h>
#include <satrun/messages.h>
#include <satrun/options.h>

enum { SYNC = 0x1ACF, MOST_DATA = 1024, CRC_SIZE = 2 };
/* Where each field starts. */
enum { KIND = 2, STATUS = 3, SATELLITE = 4, ID = 5, NUMBER = 7, LENGTH = 9, DATA = 11 };

static const uint8_t KIND_BYTES[] = {[SATRUN_TELEMETRY] = 'T', [SATRUN_COMMAND] = 'C', [SATRUN_REPLY] = 'R'};

/* SatrunMessages finds each frame's satellite, passes on its number and, given a fragment_size, joins fragments. */
static SatrunStatus adapter_open(const SatrunHost *host, uint32_t role, void **self)
{
    SatrunMessages *messages = malloc(sizeof *messages);
    if (!messages)
        return satrun_fail(host, "out of memory");
    *messages = (SatrunMessages){.host = host, .role = role, .number_bits = 16};
    *self = messages;
    return SATRUN_OK;
}

static void adapter_close(void *self)
{
    satrun_messages_clear(self);
    free(self);
}

static SatrunStatus adapter_add_satellite(void *self, const SatrunSatellite *satellite, SatrunLinkTraits *traits)
{
    static const char *const keys[] = {"satellite", NULL};
    SatrunMessages *messages = self;
    traits->identity = 1;
    if (satrun_check_keys(messages->host, satellite->options, keys) ||
        satrun_option_uint(messages->host, satellite->options, "satellite", 0, UINT8_MAX, &traits->identity))
        return SATRUN_FAILED;
    traits->flags = SATRUN_TELLS_APART | SATRUN_REPLIES;
    traits->max_id = UINT16_MAX;
    traits->max_data = MOST_DATA;
    return satrun_messages_add(messages, satellite, (uint32_t)traits->identity);
}

/* 0 for a byte that is no kind. */
static uint32_t kind_of(uint8_t byte)
{
    uint32_t kind = SATRUN_REPLY;
    while (kind && KIND_BYTES[kind] != byte)
        kind--;
    return kind;
}

/* Returning with nothing consumed asks for more bytes. */
static SatrunStatus adapter_receive(void *self, const SatrunInput *input, size_t *consumed)
{
    SatrunMessages *messages = self;
    const uint8_t *bytes = input->bytes.data;
    if (input->bytes.size < DATA)
        return SATRUN_OK;
    size_t length = satrun_get_be(bytes + LENGTH, 2), size = DATA + length + CRC_SIZE;
    if (satrun_get_be(bytes, 2) != SYNC || !kind_of(bytes[KIND]) || length > MOST_DATA)
        return satrun_skip_junk(messages->host, input->bytes, SYNC >> 8, consumed);
    if (input->bytes.size < size)
        return SATRUN_OK;
    if (satrun_crc16(bytes, size) != 0)
        return satrun_skip_junk(messages->host, input->bytes, SYNC >> 8, consumed);

    const SatrunFrame frame = {
        .kind = kind_of(bytes[KIND]),
        .identity = bytes[SATELLITE],
        .id = (uint32_t)satrun_get_be(bytes + ID, 2),
        .number = satrun_get_be(bytes + NUMBER, 2),
        .count = 1,
        .refusal = bytes[STATUS],
        .data = {bytes + DATA, length},
    };
    satrun_messages_take(messages, &frame, input);
    *consumed = size;
    return SATRUN_OK;
}

/* Commands for satrun; replies and telemetry for `satrun sim` and `satrun plugin test`. */
static SatrunStatus adapter_encode(void *self, SatrunMessage *message)
{
    const SatrunMessages *messages = self;
    SatrunMember *member = satrun_messages_member(messages, message->satellite);
    size_t length = message->data.size;
    if (length > MOST_DATA)
        return satrun_fail(messages->host, "%zu bytes do not fit in a frame of %d", length, MOST_DATA);
    if (message->kind == SATRUN_TELEMETRY)
        message->sequence = satrun_member_number(member, message);
    message->sequence &= UINT16_MAX;

    uint8_t frame[DATA + MOST_DATA + CRC_SIZE];
    satrun_put_be(frame, 2, SYNC);
    frame[KIND] = KIND_BYTES[message->kind];
    frame[STATUS] = message->refusal > UINT8_MAX ? UINT8_MAX : (uint8_t)message->refusal;
    frame[SATELLITE] = (uint8_t)member->identity;
    satrun_put_be(frame + ID, 2, message->id);
    satrun_put_be(frame + NUMBER, 2, message->sequence);
    satrun_put_be(frame + LENGTH, 2, length);
    if (length)
        memcpy(frame + DATA, message->data.data, length);
    satrun_put_be(frame + DATA + length, CRC_SIZE, satrun_crc16(frame, DATA + length));
    messages->host->emit(messages->host, frame, DATA + length + CRC_SIZE);
    return SATRUN_OK;
}

/* A protocol that sends a command again would start its timer here, at SATRUN_LEFT, and call host->repeat in `tick`. */
static SatrunStatus adapter_command_changed(void *self, const SatrunCommandChange *change)
{
    return satrun_reconnect_if_stalled(((const SatrunMessages *)self)->host, change);
}

static const SatrunAdapter adapter = {
    .struct_size = sizeof adapter,
    .flags = SATRUN_HAS_FRONT_END,
    .about = {.name = "@NAME@",
              .summary = "frames with a sync word, a length and a CRC",
              .usage = "satellite: its number in the frames, 0 to 255; default 1",
              .example = "satellite: 1"},
    .open = adapter_open,
    .close = adapter_close,
    .add_satellite = adapter_add_satellite,
    .receive = adapter_receive,
    .encode = adapter_encode,
    .command_changed = adapter_command_changed,
};

static const SatrunAdapter *const adapters[] = {&adapter, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "@NAME@", .version = "0.1.0", .adapters = adapters};

SATRUN_EXPORT(plugin)
