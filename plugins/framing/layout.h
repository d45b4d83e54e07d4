/* Where things stand in one kind of frame: a header, data, and a trailer. */
#pragma once

#include <satrun/checksums.h>
#include <satrun/messages.h>
#include <stdbool.h>

enum { MAX_OVERHEAD = 128, MAX_FRAME_DATA = 16 << 20 };

/* The fields whose value differs from frame to frame. */
typedef enum { SATELLITE, ID, SEQUENCE, INDEX, COUNT, LENGTH, STATUS, CHECKSUM, SLOT_COUNT } SlotName;

/* An absent field is all zeros: it reads as 0, and writing it does nothing. */
typedef struct {
    uint64_t mask; /* its largest value */
    uint8_t bits;
    uint8_t byte, size, shift; /* the bytes that it touches, counted as if there were no data, and its place in them */
    bool little_endian;
} Slot;

/* Plain data that starts as all zeros, so that two can be compared with memcmp. */
typedef struct {
    bool present, padded, keep_late_copies;
    uint8_t pad;
    uint32_t header_size, trailer_size;
    uint32_t max_data;
    uint32_t first_index;
    int64_t length_bias; /* the length field, less the size of the data */
    uint64_t accepted;   /* the status of a reply that accepts */
    SatrunChecksum checksum;
    uint32_t checksum_from;
    Slot slots[SLOT_COUNT];
    /* The header and the trailer, end to end: what is written before the slots are, and the bits that must match. */
    uint8_t pattern[MAX_OVERHEAD], checked[MAX_OVERHEAD];
} Layout;

static inline bool layout_has(const Layout *layout, SlotName name)
{
    return layout->slots[name].bits != 0;
}

/* True if only the end of a datagram shows where such a frame ends. */
static inline bool layout_needs_datagrams(const Layout *layout)
{
    return layout->max_data && !layout->padded && !layout_has(layout, LENGTH);
}

/* ORs `value` into its place among `bytes`. */
void slot_write(const Slot *slot, uint8_t *bytes, uint64_t value);

/* Whether some constant in their headers keeps any frame from being both. */
bool layouts_differ(const Layout *one, const Layout *other);

/* Empty unless its frames have one size, and a satellite field. */
SatrunSignature layout_signature(const Layout *layout, uint64_t identity);

typedef enum { FRAME_WRONG, FRAME_SHORT, FRAME_GOOD } FrameState;

/* Reads the frame at the start of `bytes`. If it is good, sets `size` and all of `frame` but its kind. */
FrameState layout_read(const Layout *layout, SatrunBytes bytes, SatrunFrame *frame, size_t *size);
/* `out` needs room for MAX_OVERHEAD and `max_data`. Returns the frame's size. */
size_t layout_write(const Layout *layout, const SatrunFrame *frame, uint8_t *out);
