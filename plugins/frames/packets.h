/* Takes space packets out of the frames of one virtual channel. */
#pragma once

#include "settings.h"

/* All zeros at first. */
typedef struct {
    uint8_t *start; /* of a packet that goes on in the next frame */
    size_t size, capacity;
    int64_t time;
    bool in_step; /* the last frame's end is known to be a packet's end, or the end of `start` */
} Packets;

/* Passes on each packet that ends in a frame's data field. `first` is the frame's first header pointer. */
void packets_take(Packets *packets, const SatrunHost *host, SatrunBytes field, size_t first, int64_t time);
/* The next frame does not follow the last. */
void packets_break(Packets *packets, const SatrunHost *host);
void packets_clear(Packets *packets);
