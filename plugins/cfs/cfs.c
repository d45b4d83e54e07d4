/* The adapter cfs: space packets as the core Flight System wants them. */
#include "../ccsds/space_packet.h"

static SatrunStatus cfs_open(const SatrunHost *host, uint32_t role, void **self)
{
    return space_packet_open(host, role, true, self);
}

static const SatrunAdapter adapter = {
    SPACE_PACKET_ADAPTER,
    .about = {.name = "cfs",
              .summary = SATRUN_MESSAGE("space packets with the command checksum of NASA's core Flight System"),
              .usage = "checksum_first: true puts the checksum before the function code, as an older little-endian cFS "
                       "has it\n" SPACE_PACKET_USAGE},
    .open = cfs_open,
};

static const SatrunAdapter *const adapters[] = {&adapter, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "cfs", .version = "1.0.0", .adapters = adapters};

SATRUN_EXPORT(plugin)
