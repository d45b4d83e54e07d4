/* The adapter scpi: instruments that take lines of text, on a raw socket or a serial line. */
#include "scpi.h"

#include <ctype.h>
#include <satrun/options.h>

enum { LONGEST_COMMAND = 1 << 16, LONGEST_ANSWER = 1 << 20 };

static SatrunStatus scpi_open(const SatrunHost *host, uint32_t role, void **self)
{
    Scpi *scpi = *self = calloc(1, sizeof *scpi);
    if (!scpi)
        return satrun_fail(host, "out of memory");
    scpi->host = host;
    scpi->role = role;
    return SATRUN_OK;
}

/* `text` is as the record and the report show it, with \xNN for odd bytes. False if it is too long. */
static bool expect_identity(Scpi *scpi, const char *text)
{
    for (size_t size = 0; *text && size < LONGEST_IDENTITY; size++) {
        bool is_escape = text[0] == '\\' && text[1] == 'x' && isxdigit((uint8_t)text[2]) && isxdigit((uint8_t)text[3]);
        scpi->expected[size] = (char)(is_escape ? strtol((char[]){text[2], text[3], 0}, NULL, 16) : *text);
        text += is_escape ? 4 : 1;
    }
    return !*text;
}

static SatrunStatus scpi_add(void *self, const SatrunSatellite *satellite, SatrunLinkTraits *traits)
{
    static const char *const KEYS[] = {"line_end", "error_query", "answer_s", "identity", NULL};
    static const char *const ENDING_NAMES[] = {"lf", "crlf", "cr", NULL}, *const ENDINGS[] = {"\n", "\r\n", "\r"};
    Scpi *scpi = self;
    const SatrunHost *host = scpi->host;
    const SatrunOption *options = satellite->options, *error_query = satrun_option(options, "error_query");
    int ending = 0;
    double seconds = 2;
    if (satrun_check_keys(host, options, KEYS) ||
        satrun_option_choice(host, options, "line_end", ENDING_NAMES, &ending) ||
        satrun_option_number(host, options, "answer_s", &seconds))
        return SATRUN_FAILED;
    if (seconds < 0.01 || seconds > 3600)
        return satrun_fail_at(host, satrun_option(options, "answer_s"), "option answer_s: wanted 0.01 to 3600");
    scpi->error_query = error_query ? error_query->text : "SYST:ERR?";
    size_t size = strlen(scpi->error_query);
    if (size < 2 || size > LONGEST_ERROR_QUERY || strcspn(scpi->error_query, "?;\"'# \r\n") != size - 1 ||
        scpi->error_query[size - 1] != '?')
        return satrun_fail_at(host, error_query, "option error_query: wanted one query, such as SYST:ERR?");
    const SatrunOption *identity = satrun_option(options, "identity");
    if (identity && !(strchr(identity->text, ',') && expect_identity(scpi, identity->text)))
        return satrun_fail_at(host, identity, "option identity: wanted the whole answer to *IDN?, in quotes");
    if (!identity && satellite->identity)
        expect_identity(scpi, satellite->identity);
    scpi->queries.bare_codes = error_query != NULL;
    scpi->ending = ENDINGS[ending];
    scpi->patience = (int64_t)(seconds * SATRUN_SECOND);
    scpi->channel = satellite->command_channel;
    traits->flags = SATRUN_REPLIES | SATRUN_ASKS | SATRUN_SENDS_ALIKE;
    traits->max_data = LONGEST_COMMAND;
    return SATRUN_OK;
}

static SatrunStatus scpi_receive(void *self, const SatrunInput *input, size_t *consumed)
{
    Scpi *scpi = self;
    size_t end = line_end(input->bytes, scpi->ending[strlen(scpi->ending) - 1]);
    /* A number that has lost a digit is still a number. */
    if (input->after_loss && scpi->role != SATRUN_FRONT_END) {
        scpi->skips = true;
        ground_lose(scpi);
    }
    bool whole = end < input->bytes.size || input->datagram;
    if (!whole && end < LONGEST_ANSWER) {
        if (trimmed(input->bytes).size)
            ground_hear_part(scpi);
        return SATRUN_OK;
    }
    *consumed = end + (end < input->bytes.size);
    SatrunBytes line = trimmed((SatrunBytes){input->bytes.data, end});
    /* What is left of such a line must not pass for an answer. */
    bool too_long = !whole || end >= LONGEST_ANSWER || (scpi->skips && !input->outgoing);
    scpi->skips = input->outgoing ? scpi->skips : !whole;
    if (too_long)
        scpi->host->count(scpi->host, SATRUN_JUNK_BYTES, *consumed);
    else if (line.size)
        (scpi->role == SATRUN_FRONT_END ? instrument_hear
         : input->outgoing              ? ground_overhear
                                        : ground_hear)(scpi, line, input->time);
    return SATRUN_OK;
}

static SatrunStatus scpi_encode(void *self, SatrunMessage *message)
{
    Scpi *scpi = self;
    return scpi->role == SATRUN_FRONT_END ? instrument_encode(scpi, message) : ground_encode(scpi, message);
}

static const SatrunAdapter adapter = {
    .struct_size = sizeof adapter,
    .flags = SATRUN_HAS_FRONT_END,
    .about = {.name = "scpi",
              .summary = SATRUN_MESSAGE("instruments that speak SCPI, on a raw socket or a serial line"),
              .usage = "line_end: lf, crlf or cr\n"
                       "error_query: what reads the error queue, if not SYST:ERR?\n"
                       "answer_s: how long *IDN? and that query may take (2)\n"
                       "identity: the answer to *IDN? that the instrument must give"},
    .open = scpi_open,
    .close = free,
    .add_satellite = scpi_add,
    .receive = scpi_receive,
    .encode = scpi_encode,
    .connected = ground_connected,
    .tick = ground_tick,
    .command_changed = ground_command_changed,
    .turn = ground_turn,
};

static const SatrunAdapter *const adapters[] = {&adapter, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "scpi", .version = "1.0.0", .adapters = adapters};

SATRUN_EXPORT(plugin)
