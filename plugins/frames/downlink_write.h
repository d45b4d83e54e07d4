/* Makes TM and AOS frames, for the simulator. */
#pragma once

#include "clcw.h"
#include "settings.h"

/* Start with all zeros, and set the first two members. */
typedef struct {
    const SatrunHost *host;
    const TelemetrySettings *settings;
    uint32_t count;
    uint8_t wire[MARKER_SIZE + MOST_FRAME + MOST_SKIP];
} DownlinkWriter;

/* Emits the frames of one packet. An idle packet fills the last. */
SatrunStatus downlink_emit(DownlinkWriter *writer, SatrunBytes packet, Clcw clcw);
/* Sends a frame that carries only the CLCW. */
void downlink_send_idle(DownlinkWriter *writer, uint32_t channel, Clcw clcw);
