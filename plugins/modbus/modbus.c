/* The adapter modbus: Modbus TCP, and RTU on a serial line. */
#include "modbus.h"

#include <satrun/options.h>

enum { LAST_RTU_UNIT = 247 };

static SatrunStatus modbus_open(const SatrunHost *host, uint32_t role, void **self)
{
    Modbus *modbus = *self = calloc(1, sizeof *modbus);
    if (!modbus)
        return satrun_fail(host, "out of memory");
    modbus->host = host;
    modbus->role = role;
    return SATRUN_OK;
}

static void modbus_close(void *self)
{
    free(((Modbus *)self)->units);
    free(self);
}

static Unit *find_unit(const Modbus *modbus, uint8_t number)
{
    for (uint32_t i = 0; i < modbus->unit_count; i++)
        if (modbus->units[i].number == number)
            return &modbus->units[i];
    return NULL;
}

static SatrunStatus read_span(const SatrunHost *host, const SatrunOption *options, const char *key, double least,
                              double seconds, int64_t *span)
{
    if (satrun_option_number(host, options, key, &seconds))
        return SATRUN_FAILED;
    if (seconds < least || seconds > 600)
        return satrun_fail_at(host, satrun_option(options, key), "option %s: wanted %g to 600", key, least);
    *span = (int64_t)(seconds * SATRUN_SECOND);
    return SATRUN_OK;
}

static SatrunStatus modbus_add(void *self, const SatrunSatellite *satellite, SatrunLinkTraits *traits)
{
    static const char *const KEYS[] = {"unit", "framing", "answer_s", "gap_s", "resync", NULL};
    static const char *const FRAMINGS[] = {"tcp", "rtu", NULL};
    Modbus *modbus = self;
    const SatrunHost *host = modbus->host;
    const SatrunOption *options = satellite->options;
    int rtu = satellite->serial != 0, resync = 1;
    uint64_t number = 1;
    int64_t patience = 0, gap = 0;
    if (satrun_check_keys(host, options, KEYS) || satrun_option_choice(host, options, "framing", FRAMINGS, &rtu) ||
        satrun_option_uint(host, options, "unit", rtu, rtu ? LAST_RTU_UNIT : UINT8_MAX, &number) ||
        satrun_option_flag(host, options, "resync", &resync) ||
        read_span(host, options, "answer_s", 0.01, rtu ? 1 : 3, &patience) ||
        read_span(host, options, "gap_s", 0, rtu ? 0.005 : 0, &gap))
        return SATRUN_FAILED;
    if (find_unit(modbus, (uint8_t)number))
        return satrun_fail_at(host, satrun_option(options, "unit"), "another link at this address has unit %u too",
                              (unsigned)number);
    if (modbus->unit_count && modbus->rtu != (rtu != 0))
        return satrun_fail(host, "another link at this address has another framing");
    Unit *units = realloc(modbus->units, (modbus->unit_count + 1) * sizeof *units);
    if (!units)
        return satrun_fail(host, "out of memory");
    modbus->units = units;
    units[modbus->unit_count++] = (Unit){.number = (uint8_t)number, .resync = resync, .patience = patience};
    modbus->rtu = rtu;
    modbus->gap = gap > modbus->gap ? gap : modbus->gap;
    modbus->channel = satellite->command_channel;
    traits->flags = SATRUN_TELLS_APART | SATRUN_REPLIES | SATRUN_ASKS | SATRUN_SENDS_ALIKE;
    traits->max_data = LONGEST_PDU;
    traits->identity = number;
    return SATRUN_OK;
}

/* Noise may look like the start of a long frame, and must not hold up the frames behind it. */
static bool may_be_answer(const Modbus *modbus, const SatrunInput *input)
{
    const Unit *unit = find_unit(modbus, input->bytes.data[0]);
    return unit && modbus->host->now(modbus->host) - input->time <= unit->patience &&
           (input->bytes.size < 2 || client_expects(unit, input->bytes.data[1]));
}

static SatrunStatus modbus_receive(void *self, const SatrunInput *input, size_t *consumed)
{
    Modbus *modbus = self;
    const SatrunHost *host = modbus->host;
    bool is_request = modbus->role == SATRUN_FRONT_END || input->outgoing;
    if (!is_request && client_take_copy(modbus, input->bytes, consumed))
        return SATRUN_OK;
    Frame frame;
    size_t size = 0;
    FrameState state = frame_read(input->bytes, modbus->rtu, is_request, &frame, &size);
    if (state == FRAME_PARTIAL &&
        (!modbus->rtu || (is_request ? find_unit(modbus, input->bytes.data[0]) != NULL : may_be_answer(modbus, input))))
        return SATRUN_OK;
    *consumed = state == FRAME_FOUND ? size : 1;
    modbus->echo.junk += state != FRAME_FOUND;
    Unit *unit = state == FRAME_FOUND ? find_unit(modbus, frame.unit) : NULL;
    if (state != FRAME_FOUND)
        host->count(host, SATRUN_JUNK_BYTES, 1);
    else if (!unit || (is_request && !request_is_whole(frame.pdu)))
        host->count(host, SATRUN_STRAY_FRAMES, 1);
    else
        (modbus->role == SATRUN_FRONT_END ? server_hear
         : is_request                     ? client_overhear
                                          : client_hear)(modbus, unit, &frame, input->time);
    return SATRUN_OK;
}

static SatrunStatus modbus_encode(void *self, SatrunMessage *message)
{
    Modbus *modbus = self;
    return modbus->role == SATRUN_FRONT_END ? server_encode(modbus, message) : client_encode(modbus, message);
}

static const SatrunAdapter adapter = {
    .struct_size = sizeof adapter,
    .flags = SATRUN_HAS_FRONT_END,
    .about = {.name = "modbus",
              .summary = SATRUN_MESSAGE("Modbus TCP, and Modbus RTU on a serial line"),
              .usage = "unit: the device's address (1)\n"
                       "framing: tcp, or rtu (the default on a serial line)\n"
                       "answer_s: how long the line waits for an answer (3; 1 for rtu)\n"
                       "gap_s: the silence after an answer (0; 0.005 for rtu)\n"
                       "resync: false, for an rtu device that ignores functions that it lacks",
              .example = "unit: 1"},
    .open = modbus_open,
    .close = modbus_close,
    .add_satellite = modbus_add,
    .receive = modbus_receive,
    .encode = modbus_encode,
    .connected = client_connected,
    .tick = client_tick,
    .command_changed = client_command_changed,
    .turn = client_turn,
};

static const SatrunAdapter *const adapters[] = {&adapter, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "modbus", .version = "1.0.0", .adapters = adapters};

SATRUN_EXPORT(plugin)
