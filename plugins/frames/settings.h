/* The options of the layer frames, and the sizes that follow from them. */
#pragma once

#include <satrun/layer.h>
#include <stdbool.h>

enum { CRC_SIZE = 2, CLCW_SIZE = 4, MARKER_SIZE = 4, MARKER = 0x1ACFFC1D, PACKET_HEADER = 6, IDLE_APID = 0x7FF };
enum { MOST_FRAME = 2048, MOST_SKIP = 8192, MOST_TC_FRAME = 1024 };
/* First header pointers that point to no packet. */
enum { ONLY_IDLE_DATA = 0x7FE, NO_PACKET_STARTS = 0x7FF };

#define NOT_GIVEN UINT64_MAX

typedef struct {
    bool present;
    int aos, crc, marker, randomised, clcw, header_check, filtered;
    uint64_t bytes, skip_bytes, insert_bytes;
    uint64_t spacecraft, clcw_id; /* or NOT_GIVEN */
    uint64_t channels;            /* a bit for each virtual channel whose packets are read */
} TelemetrySettings;

typedef struct {
    bool present;
    int crc, randomised, cltu, cop1, unlock;
    uint64_t spacecraft, channel;
    uint64_t map; /* NOT_GIVEN without a segment header */
    int64_t repeat_after;
} CommandSettings;

typedef struct {
    TelemetrySettings telemetry;
    CommandSettings command;
} Settings;

SatrunStatus settings_read(const SatrunHost *host, const SatrunOption *options, Settings *settings);

/* The bytes before a frame's packets, but for a TM frame's secondary header. */
static inline size_t telemetry_header_size(const TelemetrySettings *settings)
{
    return settings->aos ? 6 + (settings->header_check ? 2 : 0) + settings->insert_bytes + 2 : 6;
}

static inline size_t telemetry_trailer_size(const TelemetrySettings *settings, bool has_clcw)
{
    return (has_clcw ? CLCW_SIZE : 0) + (settings->crc ? CRC_SIZE : 0);
}

/* With the marker and the skipped bytes. */
static inline size_t telemetry_wire_size(const TelemetrySettings *settings)
{
    return (settings->marker ? MARKER_SIZE : 0) + settings->bytes + settings->skip_bytes;
}
