/* Transforms that append a checksum, and the CCSDS uplink coding (CCSDS 231.0-B): randomiser and BCH-coded CLTU. */
#include <satrun/checksums.h>
#include <satrun/options.h>
#include <stdbool.h>

/* A multiple of the randomiser's period and of a code block, so that every chunk is treated alike. */
enum { PERIOD = 255, BLOCK_DATA = 7, BLOCK_SIZE = 8, CHUNK = PERIOD * BLOCK_SIZE };

typedef struct {
    const SatrunHost *host;
    SatrunChecksum checksum;
    bool little_endian;
    uint8_t table[CHUNK]; /* the randomiser's sequence, or the BCH remainder of each byte */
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
    static const SatrunTransform word = { \
        .struct_size = sizeof(SatrunTransform), \
        .about = {.name = #word, .summary = "appends " what, .usage = (setting_usage)}, \
        .open = word##_open, \
        .close = free, \
        .apply = checksum_apply, \
        .undo = checksum_undo}

static const char ORDER_USAGE[] = "be (default) or le: the checksum's byte order";

CHECKSUM_TRANSFORM(crc16, SATRUN_CRC16, "a CRC-16/CCITT-FALSE", ORDER_USAGE);
CHECKSUM_TRANSFORM(crc32, SATRUN_CRC32, "the CRC-32 of Ethernet and zlib", ORDER_USAGE);
CHECKSUM_TRANSFORM(sum8, SATRUN_SUM8, "the sum of the bytes, modulo 256", NULL);
CHECKSUM_TRANSFORM(xor8, SATRUN_XOR8, "the XOR of the bytes", NULL);

/* The randomiser */

/* With the oldest bit on top: x^8 + x^6 + x^4 + x^3 + x^2 + x + 1, and x^8 + x^7 + x^5 + x^3 + 1. */
enum { TC_TAPS = 0xFA, TM_TAPS = 0x95 };

static SatrunStatus randomise_open(const SatrunHost *host, const char *setting, void **self)
{
    if (coder_open(host, setting, "tc", "tm", self))
        return SATRUN_FAILED;
    Coder *coder = *self;
    unsigned taps = strcasecmp(setting, "tm") == 0 ? TM_TAPS : TC_TAPS;
    uint8_t state = 0xFF;
    for (size_t i = 0; i < CHUNK; i++) {
        coder->table[i] = state;
        for (int bit = 0; bit < 8; bit++)
            state = state << 1 | __builtin_parity(state & taps);
    }
    return SATRUN_OK;
}

static SatrunStatus randomise_apply(void *self, uint32_t command_id, SatrunBytes data)
{
    (void)command_id;
    const Coder *coder = self;
    uint8_t chunk[CHUNK];
    for (size_t done = 0; done < data.size; done += CHUNK) {
        size_t size = data.size - done < CHUNK ? data.size - done : CHUNK;
        for (size_t i = 0; i < size; i++)
            chunk[i] = data.data[done + i] ^ coder->table[i];
        coder->host->emit(coder->host, chunk, size);
    }
    return SATRUN_OK;
}

static const SatrunTransform randomise = {
    .struct_size = sizeof randomise,
    .about = {.name = "randomise",
              .summary = "XORs the data with the CCSDS pseudo-random sequence",
              .usage = "tc (default): the telecommand sequence; tm: the 255-bit telemetry sequence"},
    .open = randomise_open,
    .close = free,
    .apply = randomise_apply,
    .undo = randomise_apply,
};

/* The CLTU */

/* x^7 + x^6 + x^2 + 1 without its top term, moved up so that the remainder stands above the filler bit. */
enum { BCH_GENERATOR = 0x45 << 1, FILL = 0x55 };

static const uint8_t START[] = {0xEB, 0x90};
static const uint8_t TAIL[] = {0xC5, 0xC5, 0xC5, 0xC5, 0xC5, 0xC5, 0xC5, 0x79};

static SatrunStatus cltu_open(const SatrunHost *host, const char *setting, void **self)
{
    if (coder_open(host, setting, NULL, NULL, self))
        return SATRUN_FAILED;
    Coder *coder = *self;
    for (unsigned byte = 0; byte < 256; byte++) {
        uint8_t remainder = byte;
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder << 1 ^ (remainder & 0x80 ? BCH_GENERATOR : 0);
        coder->table[byte] = remainder;
    }
    return SATRUN_OK;
}

/* Seven parity bits, inverted, and a filler bit of 0. */
static uint8_t block_parity(const Coder *coder, const uint8_t *block)
{
    uint8_t remainder = 0;
    for (int i = 0; i < BLOCK_DATA; i++)
        remainder = coder->table[remainder ^ block[i]];
    return remainder ^ 0xFE;
}

static SatrunStatus cltu_apply(void *self, uint32_t command_id, SatrunBytes data)
{
    (void)command_id;
    const Coder *coder = self;
    uint8_t chunk[CHUNK];
    if (!data.size)
        return satrun_fail(coder->host, "a CLTU needs at least one byte of data");
    coder->host->emit(coder->host, START, sizeof START);
    for (size_t done = 0; done < data.size;) {
        size_t used = 0;
        for (; used < CHUNK && done < data.size; used += BLOCK_SIZE, done += BLOCK_DATA) {
            for (size_t i = 0; i < BLOCK_DATA; i++)
                chunk[used + i] = done + i < data.size ? data.data[done + i] : FILL;
            chunk[used + BLOCK_DATA] = block_parity(coder, chunk + used);
        }
        coder->host->emit(coder->host, chunk, used);
    }
    coder->host->emit(coder->host, TAIL, sizeof TAIL);
    return SATRUN_OK;
}

/* A CLTU holds no length, so data that itself ends with 0x55 loses those bytes with the fill. */
static SatrunStatus cltu_undo(void *self, uint32_t command_id, SatrunBytes data)
{
    (void)command_id;
    const Coder *coder = self;
    if (data.size <= sizeof START + sizeof TAIL || (data.size - sizeof START) % BLOCK_SIZE ||
        memcmp(data.data, START, sizeof START) != 0 ||
        memcmp(data.data + data.size - sizeof TAIL, TAIL, sizeof TAIL) != 0)
        return satrun_fail(coder->host, "the data is not a start sequence, code blocks and a tail sequence");
    const uint8_t *tail = data.data + data.size - sizeof TAIL;
    for (const uint8_t *block = data.data + sizeof START; block < tail; block += BLOCK_SIZE) {
        if (block[BLOCK_DATA] != block_parity(coder, block))
            return satrun_fail(coder->host, "the code block at byte %td has wrong parity", block - data.data);
        size_t size = BLOCK_DATA;
        while (block + BLOCK_SIZE == tail && size > 1 && block[size - 1] == FILL)
            size--;
        coder->host->emit(coder->host, block, size);
    }
    return SATRUN_OK;
}

static const SatrunTransform cltu = {
    .struct_size = sizeof cltu,
    .about = {.name = "cltu", .summary = "wraps the data in a BCH-coded CCSDS CLTU"},
    .open = cltu_open,
    .close = free,
    .apply = cltu_apply,
    .undo = cltu_undo,
};

static const SatrunTransform *const transforms[] = {&crc16, &crc32, &sum8, &xor8, &randomise, &cltu, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "checksum", .version = "1.0.0",
                                    .transforms = transforms};

SATRUN_EXPORT(plugin)
