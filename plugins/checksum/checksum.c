/* Transforms that append a checksum, and the CCSDS uplink coding (CCSDS 231.0-B): randomiser and BCH-coded CLTU. */
#include <satrun/checksums.h>
#include <satrun/coding.h>
#include <satrun/options.h>
#include <stdbool.h>

typedef struct {
    const SatrunHost *host;
    SatrunChecksum checksum;
    bool little_endian;
    SatrunRandomiser sequence;
} Coder;

/* The setting may be blank, which means `usual`, or either of two words. */
static SatrunStatus coder_open(const SatrunHost *host, const char *setting, const char *usual, const char *other,
                               void **self)
{
    if (*setting && !usual)
        return satrun_fail(host, "it takes no setting");
    if (*setting && strcasecmp(setting, usual) != 0 && strcasecmp(setting, other) != 0)
        return satrun_fail(host, "the setting must be '%s' or '%s'", usual, other);
    Coder *coder = calloc(1, sizeof *coder);
    if (!coder)
        return satrun_fail(host, "out of memory");
    coder->host = host;
    *self = coder;
    return SATRUN_OK;
}

/* Checksums */

static SatrunStatus checksum_open(const SatrunHost *host, const char *setting, SatrunChecksum checksum, void **self)
{
    if (coder_open(host, setting, satrun_checksum_size(checksum) > 1 ? "be" : NULL, "le", self))
        return SATRUN_FAILED;
    Coder *coder = *self;
    coder->checksum = checksum;
    coder->little_endian = strcasecmp(setting, "le") == 0;
    return SATRUN_OK;
}

static void checksum_write(const Coder *coder, const uint8_t *data, size_t size, uint8_t *out)
{
    uint32_t value = satrun_checksum(coder->checksum, data, size);
    (coder->little_endian ? satrun_put_le : satrun_put_be)(out, satrun_checksum_size(coder->checksum), value);
}

static SatrunStatus checksum_apply(void *self, uint32_t command_id, SatrunBytes data)
{
    (void)command_id;
    const Coder *coder = self;
    uint8_t trailer[4];
    checksum_write(coder, data.data, data.size, trailer);
    coder->host->emit(coder->host, data.data, data.size);
    coder->host->emit(coder->host, trailer, satrun_checksum_size(coder->checksum));
    return SATRUN_OK;
}

static SatrunStatus checksum_undo(void *self, uint32_t command_id, SatrunBytes data)
{
    (void)command_id;
    const Coder *coder = self;
    size_t width = satrun_checksum_size(coder->checksum);
    uint8_t trailer[4];
    if (data.size < width)
        return satrun_fail(coder->host, "the data is too short to end with a checksum");
    checksum_write(coder, data.data, data.size - width, trailer);
    if (memcmp(trailer, data.data + data.size - width, width) != 0)
        return satrun_fail(coder->host, "the checksum is wrong");
    coder->host->emit(coder->host, data.data, data.size - width);
    return SATRUN_OK;
}

#define CHECKSUM_TRANSFORM(word, kind, what, setting_usage) \
    static SatrunStatus word##_open(const SatrunHost *host, const char *setting, void **self) \
    { \
        return checksum_open(host, setting, kind, self); \
    } \
    static const SatrunTransform word = {.struct_size = sizeof(SatrunTransform), \
                                         .about = {.name = #word, .summary = (what), .usage = (setting_usage)}, \
                                         .open = word##_open, \
                                         .close = free, \
                                         .apply = checksum_apply, \
                                         .undo = checksum_undo}

static const char ORDER_USAGE[] = "be (default) or le: the checksum's byte order";

CHECKSUM_TRANSFORM(crc16, SATRUN_CRC16, SATRUN_MESSAGE("appends a CRC-16/CCITT-FALSE"), ORDER_USAGE);
CHECKSUM_TRANSFORM(crc32, SATRUN_CRC32, SATRUN_MESSAGE("appends the CRC-32 of Ethernet and zlib"), ORDER_USAGE);
CHECKSUM_TRANSFORM(crc32c, SATRUN_CRC32C, SATRUN_MESSAGE("appends a CRC-32C"), ORDER_USAGE);
CHECKSUM_TRANSFORM(sum8, SATRUN_SUM8, SATRUN_MESSAGE("appends the sum of the bytes, modulo 256"), NULL);
CHECKSUM_TRANSFORM(xor8, SATRUN_XOR8, SATRUN_MESSAGE("appends the XOR of the bytes"), NULL);

/* The randomiser */

static SatrunStatus randomise_open(const SatrunHost *host, const char *setting, void **self)
{
    if (coder_open(host, setting, "tc", "tm", self))
        return SATRUN_FAILED;
    ((Coder *)*self)->sequence = strcasecmp(setting, "tm") == 0 ? SATRUN_TM_SEQUENCE : SATRUN_TC_SEQUENCE;
    return SATRUN_OK;
}

static SatrunStatus randomise_apply(void *self, uint32_t command_id, SatrunBytes data)
{
    (void)command_id;
    const Coder *coder = self;
    uint8_t chunk[SATRUN_RANDOM_BYTES];
    for (size_t done = 0; done < data.size; done += SATRUN_RANDOM_BYTES) {
        size_t size = data.size - done < SATRUN_RANDOM_BYTES ? data.size - done : SATRUN_RANDOM_BYTES;
        satrun_randomise(coder->sequence, data.data + done, size, chunk);
        coder->host->emit(coder->host, chunk, size);
    }
    return SATRUN_OK;
}

static const SatrunTransform randomise = {
    .struct_size = sizeof randomise,
    .about = {.name = "randomise",
              .summary = SATRUN_MESSAGE("XORs the data with the CCSDS pseudo-random sequence"),
              .usage = "tc (default): the telecommand sequence; tm: the 255-bit telemetry sequence"},
    .open = randomise_open,
    .close = free,
    .apply = randomise_apply,
    .undo = randomise_apply,
};

/* The CLTU */

static SatrunStatus cltu_open(const SatrunHost *host, const char *setting, void **self)
{
    return coder_open(host, setting, NULL, NULL, self);
}

static SatrunStatus cltu_apply(void *self, uint32_t command_id, SatrunBytes data)
{
    (void)command_id;
    const SatrunHost *host = ((const Coder *)self)->host;
    if (!data.size)
        return satrun_fail(host, "a CLTU needs at least one byte of data");
    uint8_t *cltu = malloc(SATRUN_CLTU_SIZE(data.size));
    if (!cltu)
        return satrun_fail(host, "out of memory");
    satrun_cltu_write(data.data, data.size, cltu);
    host->emit(host, cltu, SATRUN_CLTU_SIZE(data.size));
    free(cltu);
    return SATRUN_OK;
}

/* A CLTU holds no length, so data that itself ends with 0x55 loses those bytes with the fill. */
static SatrunStatus cltu_undo(void *self, uint32_t command_id, SatrunBytes data)
{
    (void)command_id;
    const SatrunHost *host = ((const Coder *)self)->host;
    const size_t start = sizeof SATRUN_CLTU_START, tail_size = sizeof SATRUN_CLTU_TAIL;
    if (data.size <= start + tail_size || (data.size - start) % SATRUN_BLOCK_SIZE ||
        memcmp(data.data, SATRUN_CLTU_START, start) != 0 ||
        memcmp(data.data + data.size - tail_size, SATRUN_CLTU_TAIL, tail_size) != 0)
        return satrun_fail(host, "the data is not a start sequence, code blocks and a tail sequence");
    const uint8_t *tail = data.data + data.size - tail_size;
    for (const uint8_t *block = data.data + start; block < tail; block += SATRUN_BLOCK_SIZE) {
        uint8_t plain[SATRUN_BLOCK_DATA];
        size_t size = sizeof plain;
        if (!satrun_blocks_read(block, 1, plain))
            return satrun_fail(host, "the code block at byte %td has wrong parity", block - data.data);
        while (block + SATRUN_BLOCK_SIZE == tail && size > 1 && plain[size - 1] == SATRUN_CLTU_FILL)
            size--;
        host->emit(host, plain, size);
    }
    return SATRUN_OK;
}

static const SatrunTransform cltu = {
    .struct_size = sizeof cltu,
    .about = {.name = "cltu", .summary = SATRUN_MESSAGE("wraps the data in a BCH-coded CCSDS CLTU")},
    .open = cltu_open,
    .close = free,
    .apply = cltu_apply,
    .undo = cltu_undo,
};

static const SatrunTransform *const transforms[] = {&crc16, &crc32, &crc32c, &sum8, &xor8, &randomise, &cltu, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "checksum", .version = "1.0.0",
                                    .transforms = transforms};

SATRUN_EXPORT(plugin)
