/* CCSDS space packets (CCSDS 133.0-B), for the adapters ccsds and cfs. */
#pragma once

#include <satrun/plugin.h>
#include <stdbool.h>

#define SPACE_PACKET_USAGE \
    "telemetry_crc: true drops telemetry that does not end with its CRC-16\n" \
    "join_segments: true puts the segments of a packet together\n" \
    "count_per_apid: true gives the commands of each APID their own sequence count\n" \
    "gap_free: true takes a skipped sequence count for lost telemetry\n" \
    "keep_copies: true takes every packet as new, whatever its sequence count"

/* With `cfs`, commands have the secondary header of the core Flight System: a function code and a checksum. */
SatrunStatus space_packet_open(const SatrunHost *host, uint32_t role, bool cfs, void **self);
void space_packet_close(void *self);
SatrunStatus space_packet_add_satellite(void *self, const SatrunSatellite *satellite, SatrunLinkTraits *traits);
SatrunStatus space_packet_receive(void *self, const SatrunInput *input, size_t *consumed);
SatrunStatus space_packet_encode(void *self, SatrunMessage *message);
SatrunStatus space_packet_connected(void *self, uint32_t channel, uint32_t up, int64_t time);

/* The members of a SatrunAdapter, all but `about` and `open`. */
#define SPACE_PACKET_ADAPTER \
    .struct_size = sizeof(SatrunAdapter), .flags = SATRUN_HAS_FRONT_END, .close = space_packet_close, \
    .add_satellite = space_packet_add_satellite, .receive = space_packet_receive, .encode = space_packet_encode, \
    .connected = space_packet_connected
