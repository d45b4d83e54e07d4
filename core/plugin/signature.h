/* Reads a SatrunSignature. */
#pragma once

#include <satrun/bytes.h>
#include <satrun/plugin.h>
#include <stdbool.h>

static inline bool signature_is_usable(SatrunSignature signature)
{
    return signature.frame_size >= sizeof signature.value &&
           signature.offset <= signature.frame_size - sizeof signature.value;
}

/* What stands in its place in a frame of its size. */
static inline uint32_t signature_read(SatrunSignature signature, const uint8_t *frame)
{
    return satrun_get_be(frame + signature.offset, sizeof signature.value) & signature.mask;
}
