/* Whole-byte integers in a frame, and finding where a frame starts. */
#ifndef SATRUN_BYTES_H
#define SATRUN_BYTES_H

#include <satrun/plugin.h>
#include <string.h>

/* `size` is 0 to 8. */
static inline uint64_t satrun_get_be(const uint8_t *at, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | at[i];
    return value;
}

static inline uint64_t satrun_get_le(const uint8_t *at, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | at[size];
    return value;
}

static inline void satrun_put_be(uint8_t *at, size_t size, uint64_t value)
{
    for (; size--; value >>= 8)
        at[size] = (uint8_t)value;
}

static inline void satrun_put_le(uint8_t *at, size_t size, uint64_t value)
{
    for (size_t i = 0; i < size; i++, value >>= 8)
        at[i] = (uint8_t)value;
}

/* For `receive`, when no frame starts here: consumes and counts the junk up to the next byte that could start one. */
static inline SatrunStatus satrun_skip_junk(const SatrunHost *host, SatrunBytes bytes, uint8_t first_of_frame,
                                            size_t *consumed)
{
    const uint8_t *next = (const uint8_t *)memchr(bytes.data + 1, first_of_frame, bytes.size - 1);
    *consumed = next ? (size_t)(next - bytes.data) : bytes.size;
    host->count(host, SATRUN_JUNK_BYTES, *consumed);
    return SATRUN_OK;
}

#endif
