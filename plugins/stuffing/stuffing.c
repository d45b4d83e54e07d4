/* The layers kiss, slip and hdlc: a flag byte ends each frame, and is escaped inside it. */
#include <satrun/layer.h>
#include <satrun/map.h>
#include <satrun/options.h>
#include <stdbool.h>

/* Room for the longest space packet, with an envelope around it. */
enum { MOST_DATA = 1 << 17, MOST_FRAME = MOST_DATA + 2, MOST_STUFFED = 2 * MOST_FRAME + 2 };
enum { FCS_SIZE = 2, GOOD_FCS = 0x0F47, HDLC_FLIP = 0x20 };

typedef enum { KISS, SLIP, HDLC } Kind;

typedef struct {
    uint8_t flag, escape, for_flag, for_escape;
} Code;

static const Code CODES[] = {
    [KISS] = {0xC0, 0xDB, 0xDC, 0xDD}, [SLIP] = {0xC0, 0xDB, 0xDC, 0xDD}, [HDLC] = {0x7E, 0x7D, 0x5E, 0x5D}};

typedef struct {
    enum { AT_START, AFTER_FLAG, IN_JUNK } place;
    size_t doubtful; /* bytes were lost somewhere among so many of the next ones */
} Position;

typedef struct {
    const SatrunHost *host;
    Kind kind;
    Code code;
    uint64_t port;
    int fcs;
    SatrunMap positions; /* a Position for each channel and direction */
    uint8_t plain[MOST_STUFFED], stuffed[MOST_STUFFED];
} Stuffing;

static SatrunStatus stuffing_open(const SatrunHost *host, const SatrunOption *options, Kind kind, void **self)
{
    static const char *const keys[][2] = {[KISS] = {"port"}, [SLIP] = {NULL}, [HDLC] = {"fcs"}};
    uint64_t port = 0;
    int fcs = 0;
    if (satrun_check_keys(host, options, keys[kind]) || satrun_option_uint(host, options, "port", 0, 15, &port) ||
        satrun_option_flag(host, options, "fcs", &fcs))
        return SATRUN_FAILED;
    Stuffing *stuffing = calloc(1, sizeof *stuffing);
    if (!stuffing)
        return satrun_fail(host, "out of memory");
    stuffing->host = host;
    stuffing->kind = kind;
    stuffing->code = CODES[kind];
    stuffing->port = port;
    stuffing->fcs = fcs;
    *self = stuffing;
    return SATRUN_OK;
}

static void stuffing_close(void *self)
{
    satrun_map_clear(&((Stuffing *)self)->positions);
    free(self);
}

/* CRC-16/X-25, as in RFC 1662. */
static uint16_t fcs_of(const uint8_t *data, size_t size)
{
    uint16_t crc = 0xFFFF;
    for (size_t i = 0; i < size; i++) {
        uint8_t low = crc ^ data[i];
        low ^= low << 4;
        crc = crc >> 8 ^ low << 8 ^ low << 3 ^ low >> 4;
    }
    return ~crc;
}

/* Into `plain`. Returns the size, or 0 for a wrong escape. */
static size_t unstuff(Stuffing *stuffing, const uint8_t *bytes, const uint8_t *end)
{
    const Code code = stuffing->code;
    uint8_t *out = stuffing->plain;
    for (const uint8_t *escape; (escape = memchr(bytes, code.escape, end - bytes)); bytes = escape + 2) {
        memcpy(out, bytes, escape - bytes);
        out += escape - bytes;
        if (escape + 1 == end)
            return 0;
        if (stuffing->kind == HDLC) /* a sender may escape any byte */
            *out++ = escape[1] ^ HDLC_FLIP;
        else if (escape[1] == code.for_flag || escape[1] == code.for_escape)
            *out++ = escape[1] == code.for_flag ? code.flag : code.escape;
        else
            return 0;
    }
    memcpy(out, bytes, end - bytes);
    return out + (end - bytes) - stuffing->plain;
}

static void take_frame(Stuffing *stuffing, const SatrunInput *input, size_t stuffed_size)
{
    const SatrunHost *host = stuffing->host;
    const uint8_t *frame = stuffing->plain;
    size_t size = unstuff(stuffing, input->bytes.data, input->bytes.data + stuffed_size);
    size_t header = stuffing->kind == KISS, trailer = stuffing->fcs ? FCS_SIZE : 0;
    if (!size || size > MOST_FRAME || (trailer && (size <= trailer || fcs_of(frame, size) != GOOD_FCS)))
        satrun_layer_lose(host, stuffed_size);
    else if (header && frame[0] != stuffing->port << 4) /* for another port, or no data frame */
        host->count(host, SATRUN_STRAY_FRAMES, 1);
    else
        host->pass(host, (SatrunBytes){frame + header, size - header - trailer}, input->time);
}

/* A stream may be joined in the middle of a frame, so a frame must start with a flag. Only SLIP need not. */
static SatrunStatus stuffing_receive(void *self, const SatrunInput *input, size_t *consumed)
{
    Stuffing *stuffing = self;
    uint64_t key = (uint64_t)input->outgoing << 32 | input->channel;
    Position *position = satrun_map_find(&stuffing->positions, key);
    if (!position && !(position = satrun_map_add(&stuffing->positions, key, sizeof *position)))
        return satrun_fail(stuffing->host, "out of memory");
    const uint8_t *flag = memchr(input->bytes.data, stuffing->code.flag, input->bytes.size);
    size_t size = flag ? (size_t)(flag - input->bytes.data) : input->bytes.size;
    if (input->after_loss && !input->datagram && !stuffing->fcs)
        position->doubtful = position->place == AT_START ? 1 : input->bytes.size;
    bool in_frame = position->place == AFTER_FLAG || (position->place == AT_START && stuffing->kind == SLIP);
    in_frame &= size < MOST_STUFFED && !position->doubtful;
    if (in_frame && !flag && !input->datagram)
        return SATRUN_OK;
    *consumed = size + (flag != NULL);
    position->doubtful -= *consumed < position->doubtful ? *consumed : position->doubtful;
    position->place = input->datagram && *consumed == input->bytes.size ? AT_START : flag ? AFTER_FLAG : IN_JUNK;
    if (size && in_frame && flag)
        take_frame(stuffing, input, size);
    else if (size)
        satrun_layer_lose(stuffing->host, size);
    return SATRUN_OK;
}

static uint8_t *stuff(Code code, const uint8_t *data, size_t size, uint8_t *out)
{
    for (size_t i = 0; i < size; i++) {
        if (data[i] == code.flag || data[i] == code.escape)
            *out++ = code.escape;
        *out++ = data[i] == code.flag ? code.for_flag : data[i] == code.escape ? code.for_escape : data[i];
    }
    return out;
}

static SatrunStatus stuffing_wrap(void *self, SatrunOutput *output)
{
    Stuffing *stuffing = self;
    const Code code = stuffing->code;
    SatrunBytes data = output->bytes;
    if (data.size > MOST_DATA)
        return satrun_fail(stuffing->host, "%zu bytes are more than the %d of a frame", data.size, MOST_DATA);
    uint8_t *out = stuffing->stuffed;
    *out++ = code.flag;
    if (stuffing->kind == KISS)
        out = stuff(code, &(uint8_t){stuffing->port << 4}, 1, out);
    out = stuff(code, data.data, data.size, out);
    if (stuffing->fcs) {
        uint16_t fcs = fcs_of(data.data, data.size);
        out = stuff(code, (uint8_t[]){fcs, fcs >> 8}, FCS_SIZE, out);
    }
    *out++ = code.flag;
    stuffing->host->emit(stuffing->host, stuffing->stuffed, out - stuffing->stuffed);
    return SATRUN_OK;
}

static SatrunStatus stuffing_connected(void *self, uint32_t channel, uint32_t up, int64_t time)
{
    (void)up, (void)time;
    Position *position = satrun_map_find(&((Stuffing *)self)->positions, channel);
    if (position)
        *position = (Position){.place = AT_START};
    return SATRUN_OK;
}

#define STUFFING_LAYER(word, kind, what, option_usage) \
    static SatrunStatus word##_open(const SatrunHost *host, const SatrunLayerSetup *setup, SatrunLayerTraits *traits, \
                                    void **self) \
    { \
        (void)traits; \
        return stuffing_open(host, setup->options, kind, self); \
    } \
    static const SatrunLayer word = {.struct_size = sizeof(SatrunLayer), \
                                     .about = {.name = #word, .summary = (what), .usage = (option_usage)}, \
                                     .open = word##_open, \
                                     .close = stuffing_close, \
                                     .receive = stuffing_receive, \
                                     .wrap = stuffing_wrap, \
                                     .connected = stuffing_connected}

STUFFING_LAYER(kiss, KISS, SATRUN_MESSAGE("KISS data frames"), "port: 0 (default) to 15");
STUFFING_LAYER(slip, SLIP, SATRUN_MESSAGE("SLIP frames (RFC 1055)"), NULL);
STUFFING_LAYER(hdlc, HDLC, SATRUN_MESSAGE("HDLC frames with byte stuffing (RFC 1662)"),
               "fcs: true ends each frame with a CRC-16/X-25");

static const SatrunLayer *const layers[] = {&kiss, &slip, &hdlc, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "stuffing", .version = "1.0.0", .layers = layers};

SATRUN_EXPORT(plugin)
