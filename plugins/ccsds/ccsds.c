/* The adapter ccsds: plain space packets. */
#include "space_packet.h"

static SatrunStatus ccsds_open(const SatrunHost *host, uint32_t role, void **self)
{
    return space_packet_open(host, role, false, self);
}

static const SatrunAdapter adapter = {
    SPACE_PACKET_ADAPTER,
    .about = {.name = "ccsds",
              .summary = SATRUN_MESSAGE("CCSDS space packets, and ECSS PUS"),
              .usage = "secondary_header: true sets that flag in commands\n"
                       "crc: true ends commands with a CRC-16\n" SPACE_PACKET_USAGE},
    .open = ccsds_open,
};

static const SatrunAdapter *const adapters[] = {&adapter, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "ccsds", .version = "1.0.0", .adapters = adapters};

SATRUN_EXPORT(plugin)
