#include "plugin/stream.h"

#include <satrun/bytes.h>

enum { PERIODIC_FROM = 2, MOST_REGULARITY = 8, MOST_SKIPPED_STEPS = 64, MOST_UNEVEN_STEPS = 1 << 15 };
/* A sender's scheduler alone can make a silence of this length. */
#define LEAST_SILENCE (50 * NANOS_PER_MILLI)

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash ^ hash >> 32 ^ word) * UINT64_C(0x9E3779B97F4A7C15);
}

static uint64_t mix_word(uint64_t hash, const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return mix(hash, word);
}

/* In four lanes, since each multiplication of one lane waits for the one before. Never 0. */
uint32_t stream_hash(uint64_t count, Bytes data)
{
    uint64_t a = count, b = data.size, c = 3, d = 4;
    size_t at = 0;
    for (; data.size - at >= 32; at += 32) {
        a = mix_word(a, data.data + at);
        b = mix_word(b, data.data + at + 8);
        c = mix_word(c, data.data + at + 16);
        d = mix_word(d, data.data + at + 24);
    }
    uint64_t hash = mix(mix(mix(mix(0, a), b), c), d);
    for (; data.size - at >= 8; at += 8)
        hash = mix_word(hash, data.data + at);
    return (uint32_t)(mix(hash, at < data.size ? satrun_get_le(data.data + at, data.size - at) : 0) >> 32) | 1;
}

bool stream_is_periodic(const Stream *stream)
{
    return stream->regularity >= PERIODIC_FROM;
}

static bool is_usual(const Stream *stream, Nanos gap)
{
    return gap > stream->interval / 2 && gap / 2 < stream->interval;
}

bool stream_is_due(const Stream *stream, Nanos time)
{
    return stream_is_periodic(stream) && is_usual(stream, time - stream->newest.time);
}

static void learn_step(Stream *stream, uint64_t step)
{
    uint64_t fading = stream->widest_step - stream->widest_step / 16;
    if (step == stream->step)
        fading /= 2;
    stream->widest_step = MAX(step, fading);
    stream->steps_vary = stream->step && (step != stream->step || step != stream->widest_step);
    stream->step = step;
}

static void learn_pace(Stream *stream, Nanos gap, Nanos now)
{
    stream->regularity = CLAMP(stream->regularity + (is_usual(stream, gap) ? 1 : -2), 0, MOST_REGULARITY);
    stream->interval = stream_is_periodic(stream) ? stream->interval + (gap - stream->interval) / 8 : gap;
    stream->pause = MAX(stream->pause, gap);
    stream->recent_pause = MAX(stream->recent_pause, gap);
    if ((now - stream->measured) / 4 > stream->pause) {
        stream->pause = stream->recent_pause;
        stream->recent_pause = 0;
        stream->measured = now;
    }
}

void stream_add(Stream *stream, const PacketMark *packet)
{
    if (!stream->packets) {
        *stream = (Stream){.first = *packet, .newest = *packet, .packets = 1, .measured = packet->time};
        return;
    }
    uint64_t step = counts_between(&stream->newest, packet);
    Nanos gap = MAX(packet->time - stream->newest.time, 0);
    /* Lost packets must teach neither a wider step nor a slower pace. */
    if (stream->step && step > stream->step && step % stream->step == 0 && gap - gap / 3 > stream->interval) {
        uint64_t steps = step / stream->step;
        if (steps / 2 <= (uint64_t)(gap / MAX(stream->interval, 1))) {
            gap = (Nanos)((uint64_t)gap / steps);
            step = stream->step;
        }
    }
    if (step)
        learn_step(stream, step);
    learn_pace(stream, gap, packet->time);
    stream->repeats = step ? 0 : stream->repeats + 1;
    stream->newest = *packet;
    stream->packets++;
}

Nanos stream_longest_silence(const Stream *stream)
{
    return MAX(2 * stream->pause + stream->pause / 2, LEAST_SILENCE);
}

bool stream_is_within(const Stream *stream, const PacketMark *packet, unsigned steps)
{
    uint64_t ahead = counts_between(&stream->newest, packet);
    return !ahead || (ahead <= packet->mask / 2 && (ahead - 1) / steps < MAX(stream->widest_step, 1));
}

bool stream_expects(const Stream *stream, const PacketMark *packet)
{
    uint64_t ahead = counts_between(&stream->newest, packet);
    if (ahead == stream->step || ahead <= 1)
        return true;
    Nanos gap = packet->time - stream->newest.time;
    bool one_is_missing = stream->packets > 1 && gap - gap / 3 > stream->interval;
    return stream_is_within(stream, packet, 1 + stream->steps_vary + one_is_missing);
}

bool stream_could_restart_at(const Stream *stream, const PacketMark *packet)
{
    return packet->count < stream->newest.count && packet->count / 4 < MAX(stream->widest_step, 1);
}

bool stream_could_skip_to(const Stream *stream, const PacketMark *packet)
{
    uint64_t ahead = counts_between(&stream->newest, packet);
    double steps = (double)ahead / (double)MAX(stream->widest_step, 1);
    Nanos interval = stream_is_periodic(stream) ? stream->interval : stream->pause;
    double due = interval > 0 ? (double)(packet->time - stream->newest.time) / (double)interval : 0;
    if (stream_could_restart_at(stream, packet))
        return steps <= 1.25 * due + 8;
    if (!stream_is_periodic(stream))
        return ahead <= packet->mask / 2 && steps <= MOST_UNEVEN_STEPS * (due + 1);
    return steps <= 1.25 * due || (ahead <= packet->mask / 2 && steps <= 2 * due + MOST_SKIPPED_STEPS);
}
