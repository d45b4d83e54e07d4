#include "packets.h"

#include <satrun/bytes.h>
#include <stdlib.h>

static size_t packet_size(const uint8_t *header)
{
    return PACKET_HEADER + satrun_get_be(header + 4, 2) + 1;
}

static bool is_idle(const uint8_t *header)
{
    return (satrun_get_be(header, 2) & IDLE_APID) == IDLE_APID;
}

void packets_clear(Packets *packets)
{
    free(packets->start);
}

void packets_break(Packets *packets, const SatrunHost *host)
{
    if (packets->size && (packets->size < 2 || !is_idle(packets->start)))
        host->count(host, SATRUN_INCOMPLETE, 1);
    packets->size = 0;
    packets->in_step = false;
}

static bool keep(Packets *packets, const uint8_t *data, size_t size)
{
    if (packets->size + size > packets->capacity) {
        uint8_t *larger = realloc(packets->start, 2 * (packets->size + size));
        if (!larger)
            return false;
        packets->start = larger;
        packets->capacity = 2 * (packets->size + size);
    }
    if (size)
        memcpy(packets->start + packets->size, data, size);
    packets->size += size;
    return true;
}

/* Adds the bytes before the first header. False unless they fit the length that the packet itself gives. */
static bool go_on(Packets *packets, const SatrunHost *host, SatrunBytes rest, bool must_end)
{
    if (!packets->size)
        return !rest.size;
    if (!keep(packets, rest.data, rest.size))
        return false;
    if (packets->size < PACKET_HEADER || packets->size < packet_size(packets->start))
        return !must_end;
    if (packets->size > packet_size(packets->start))
        return false;
    if (!is_idle(packets->start))
        host->pass(host, (SatrunBytes){packets->start, packets->size}, packets->time);
    packets->size = 0;
    return true;
}

void packets_take(Packets *packets, const SatrunHost *host, SatrunBytes field, size_t first, int64_t time)
{
    bool starts = first != NO_PACKET_STARTS, possible = !starts || first < field.size;
    if (!possible ||
        (packets->in_step && !go_on(packets, host, (SatrunBytes){field.data, starts ? first : field.size}, starts))) {
        packets_break(packets, host);
        satrun_layer_lose(host, starts && possible ? first : field.size);
    }
    if (!starts || !possible)
        return;
    const uint8_t *at = field.data + first, *end = field.data + field.size;
    for (size_t size; end - at > PACKET_HEADER && !(*at >> 5) && (size = packet_size(at)) <= (size_t)(end - at);
         at += size)
        if (!is_idle(at))
            host->pass(host, (SatrunBytes){at, size}, time);
    packets->time = time;
    packets->in_step = at == end || (!(*at >> 5) && keep(packets, at, end - at));
    if (!packets->in_step) /* no space packet */
        satrun_layer_lose(host, end - at);
}
