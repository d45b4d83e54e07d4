#include "learn/occurrence.h"

/* Of the other packets, when looking for a header. */
enum { MOST_COMPARED = 16 };

/* A header stands alike at the start of most packets. */
static bool is_header(const Parameter *parameter, const Telemetry *telemetry)
{
    size_t others = 0, alike = 0;
    for (size_t i = 0; i < MIN(telemetry->packet_count, MOST_COMPARED); i++) {
        const Packet *other = telemetry->packets[i];
        if (other == parameter->packet || other->stale_after == 0)
            continue;
        const Parameter *twin = parameter->index < other->parameter_count ? &other->parameters[parameter->index] : NULL;
        others++;
        alike +=
            twin && twin->field.bit_offset == parameter->field.bit_offset && g_str_equal(twin->name, parameter->name);
    }
    return 2 * alike > others;
}

bool occurrence_is_told_by(const Parameter *parameter, const Telemetry *telemetry)
{
    return parameter->field.type != FIELD_BYTES && !parameter_is_measured(parameter) &&
           !parameter_sounds_like_clock(parameter) && !parameter_sounds_like_counter(parameter) &&
           !is_header(parameter, telemetry);
}

const CachedPacket *occurrence_find(const PacketHistory *history, const Telemetry *telemetry)
{
    const Strip *before = &history->sides[SIDE_BEFORE], *after = &history->sides[SIDE_AFTER];
    if (!after->count || before->seen > before->count)
        return NULL;
    const Packet *packet = strip_packet(after, 0)->packet;
    size_t count = before->count + after->count;
    uint64_t marks[SIDE_COUNT * PACKET_HISTORY_MOST_FRAMES] = {0};
    for (size_t i = 0; before->count && i < packet->parameter_count; i++) {
        Trace trace;
        trace_read(&trace, history, &packet->parameters[i]);
        /* What differs in each of many events makes none of them new. */
        bool scatters = trace.before > 3 && trace_changes(&trace, 0, trace.before) == trace.before - 1;
        if (trace.count == count && !scatters && occurrence_is_told_by(trace.parameter, telemetry))
            for (size_t frame = 0; frame < count; frame++)
                marks[frame] = marks[frame] * 1000003 + trace.keys[frame];
    }
    for (size_t frame = before->count; frame < count; frame++) {
        size_t earlier = 0;
        while (earlier < before->count && marks[earlier] != marks[frame])
            earlier++;
        if (earlier == before->count)
            return strip_packet(after, frame - before->count);
    }
    return NULL;
}
