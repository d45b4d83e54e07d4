/* The layer @NAME@. Change the envelope to that of your front end. This one, big-endian, is:
 *     sync (2), station (1), length (2), what it carries, CRC-16 of all that (2) */
#include <satrun/bytes.h>
#include <satrun/crc.h>
#include <satrun/layer.h>
#include <satrun/options.h>

enum { SYNC = 0xFAF3, MOST_DATA = 4096, CRC_SIZE = 2 };
/* Where each field starts. */
enum { STATION = 2, LENGTH = 3, DATA = 5 };

typedef struct {
    const SatrunHost *host;
    uint64_t station;
} Envelope;

/* This envelope is the same in both directions. If yours is not, look at `setup->role`. */
static SatrunStatus layer_open(const SatrunHost *host, const SatrunLayerSetup *setup, SatrunLayerTraits *traits,
                               void **self)
{
    static const char *const keys[] = {"station", NULL};
    uint64_t station = 1;
    (void)traits;
    if (satrun_check_keys(host, setup->options, keys) ||
        satrun_option_uint(host, setup->options, "station", 0, UINT8_MAX, &station))
        return SATRUN_FAILED;
    Envelope *envelope = malloc(sizeof *envelope);
    if (!envelope)
        return satrun_fail(host, "out of memory");
    *envelope = (Envelope){host, station};
    *self = envelope;
    return SATRUN_OK;
}

/* The bytes may have been telemetry, so satrun must hear that they are lost. */
static SatrunStatus skip_junk(const SatrunHost *host, SatrunBytes bytes, size_t *consumed)
{
    host->lost(host, 0);
    return satrun_skip_junk(host, bytes, SYNC >> 8, consumed);
}

/* Returning with nothing consumed asks for more bytes. */
static SatrunStatus layer_receive(void *self, const SatrunInput *input, size_t *consumed)
{
    const Envelope *envelope = self;
    const SatrunHost *host = envelope->host;
    const uint8_t *bytes = input->bytes.data;
    if (input->bytes.size < DATA)
        return SATRUN_OK;
    size_t length = satrun_get_be(bytes + LENGTH, 2), size = DATA + length + CRC_SIZE;
    if (satrun_get_be(bytes, 2) != SYNC || length > MOST_DATA)
        return skip_junk(host, input->bytes, consumed);
    if (input->bytes.size < size)
        return SATRUN_OK;
    if (satrun_crc16(bytes, size) != 0)
        return skip_junk(host, input->bytes, consumed);

    if (bytes[STATION] == envelope->station)
        host->pass(host, (SatrunBytes){bytes + DATA, length}, input->time);
    else
        host->count(host, SATRUN_STRAY_FRAMES, 1);
    *consumed = size;
    return SATRUN_OK;
}

static SatrunStatus layer_wrap(void *self, SatrunOutput *output)
{
    const Envelope *envelope = self;
    size_t length = output->bytes.size;
    if (length > MOST_DATA)
        return satrun_fail(envelope->host, "%zu bytes do not fit in an envelope of %d", length, MOST_DATA);
    uint8_t frame[DATA + MOST_DATA + CRC_SIZE];
    satrun_put_be(frame, 2, SYNC);
    frame[STATION] = (uint8_t)envelope->station;
    satrun_put_be(frame + LENGTH, 2, length);
    memcpy(frame + DATA, output->bytes.data, length);
    satrun_put_be(frame + DATA + length, CRC_SIZE, satrun_crc16(frame, DATA + length));
    envelope->host->emit(envelope->host, frame, DATA + length + CRC_SIZE);
    return SATRUN_OK;
}

static const SatrunLayer layer = {
    .struct_size = sizeof layer,
    .about = {.name = "@NAME@",
              .summary = "an envelope with a sync word, a length and a CRC",
              .usage = "station: its number in the envelope, 0 to 255; default 1",
              .example = "station: 1"},
    .open = layer_open,
    .close = free,
    .receive = layer_receive,
    .wrap = layer_wrap,
};

static const SatrunLayer *const layers[] = {&layer, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "@NAME@", .version = "0.1.0", .layers = layers};

SATRUN_EXPORT(plugin)
