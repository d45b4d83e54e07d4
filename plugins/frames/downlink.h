/* Reads TM frames (CCSDS 132.0-B) and AOS frames (732.0-B). */
#pragma once

#include "settings.h"

#include <satrun/map.h>

typedef struct {
    void *context;
    /* The control field of a frame that is live, and is idle or of a channel that is read. */
    void (*control)(void *context, const uint8_t *word, int64_t time);
    /* The satellite may have started again since the last of those. */
    void (*restart)(void *context);
} DownlinkEvents;

/* Start with all zeros, and set the first four members. */
typedef struct {
    const SatrunHost *host;
    const TelemetrySettings *settings;
    bool recording;
    DownlinkEvents events;

    SatrunMap channels, masters;
    uint64_t junk_bytes; /* so far; other losses count as very many */
    bool hunting;        /* the stream has had junk, and no frame since */
    bool has_frame;
    uint32_t last_spacecraft;
    uint32_t connection; /* changes whenever one begins or ends */
    uint64_t control_source;
    int64_t control_time;
    uint64_t last_sender; /* of the last frame that came in a datagram */
    int64_t last_time;
    uint8_t last[MOST_FRAME], plain[MOST_FRAME];
} Downlink;

void downlink_receive(Downlink *downlink, const SatrunInput *input, size_t *consumed);
/* The connection has ended or begun, so any number of frames may be missing. */
void downlink_break(Downlink *downlink);
void downlink_clear(Downlink *downlink);
