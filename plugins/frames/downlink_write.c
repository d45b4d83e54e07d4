#include "downlink_write.h"

#include <satrun/bytes.h>
#include <satrun/coding.h>
#include <satrun/crc.h>

enum { IDLE_FILL = 0x55, TM_PACKETS_IN_ORDER = 0x1800 };

static uint8_t *frame_of(DownlinkWriter *writer)
{
    return writer->wire + (writer->settings->marker ? MARKER_SIZE : 0);
}

static size_t field_size(const TelemetrySettings *settings)
{
    return settings->bytes - telemetry_header_size(settings) - telemetry_trailer_size(settings, settings->clcw);
}

/* Puts the rest of the frame around its data field. */
static void finish_frame(DownlinkWriter *writer, size_t first, Clcw clcw)
{
    const TelemetrySettings *settings = writer->settings;
    uint8_t *frame = frame_of(writer);
    size_t header = telemetry_header_size(settings);
    uint64_t spacecraft = settings->spacecraft == NOT_GIVEN ? 1 : settings->spacecraft;
    uint32_t channel = __builtin_ctzll(settings->channels), count = writer->count++;
    memset(frame, 0, header);
    if (settings->aos) {
        satrun_put_be(frame, 2, 1 << 14 | spacecraft << 6 | channel);
        satrun_put_be(frame + 2, 3, count);
    } else {
        satrun_put_be(frame, 2, spacecraft << 4 | channel << 1 | (settings->clcw != 0));
        frame[2] = frame[3] = count;
    }
    satrun_put_be(frame + header - 2, 2, (settings->aos ? 0 : TM_PACKETS_IN_ORDER) | first);
    if (settings->clcw)
        clcw_write(clcw, frame + header + field_size(settings));
    if (settings->crc)
        satrun_put_be(frame + settings->bytes - CRC_SIZE, CRC_SIZE, satrun_crc16(frame, settings->bytes - CRC_SIZE));
    if (settings->randomised)
        satrun_randomise(SATRUN_TM_SEQUENCE, frame, settings->bytes, frame);
    if (settings->marker)
        satrun_put_be(writer->wire, MARKER_SIZE, MARKER);
}

SatrunStatus downlink_emit(DownlinkWriter *writer, SatrunBytes packet, Clcw clcw)
{
    const TelemetrySettings *settings = writer->settings;
    if (packet.size <= PACKET_HEADER || packet.data[0] >> 5 ||
        satrun_get_be(packet.data + 4, 2) != packet.size - PACKET_HEADER - 1)
        return satrun_fail(writer->host, "telemetry frames carry space packets, and this is none");
    size_t room = field_size(settings), fill = (room - packet.size % room) % room;
    fill += fill && fill <= PACKET_HEADER ? room : 0;
    uint8_t idle[PACKET_HEADER] = {IDLE_APID >> 8, IDLE_APID & 0xFF, 0xC0};
    satrun_put_be(idle + 4, 2, fill - PACKET_HEADER - 1);
    uint8_t *field = frame_of(writer) + telemetry_header_size(settings);
    for (size_t done = 0; done < packet.size + fill; done += room) {
        for (size_t i = 0, at = done; i < room; i++, at++)
            field[i] = at < packet.size                   ? packet.data[at]
                       : at - packet.size < PACKET_HEADER ? idle[at - packet.size]
                                                          : IDLE_FILL;
        bool idle_starts = fill && packet.size >= done && packet.size < done + room;
        finish_frame(writer, !done ? 0 : idle_starts ? packet.size - done : NO_PACKET_STARTS, clcw);
        writer->host->emit(writer->host, writer->wire, telemetry_wire_size(settings));
    }
    return SATRUN_OK;
}

void downlink_send_idle(DownlinkWriter *writer, uint32_t channel, Clcw clcw)
{
    memset(frame_of(writer), IDLE_FILL, writer->settings->bytes);
    finish_frame(writer, ONLY_IDLE_DATA, clcw);
    writer->host->send(writer->host, channel, writer->wire, telemetry_wire_size(writer->settings));
}
