/* What the files that read and write captures share: the layers between a frame and a CaptureItem. */
#pragma once

#include "capture/capture.h"

#include <string.h>

enum {
    IPV4_HEADER = 20,
    IPV6_HEADER = 40,
    UDP_HEADER = 8,
    TCP_HEADER = 20,
    MOST_IP_SIZE = 65535,
    IPV4_AT = 12, /* in a CaptureEnd's address */
};

enum { TCP_FLAG_FIN = 1, TCP_FLAG_SYN = 2, TCP_FLAG_RST = 4, TCP_FLAG_ACK = 16 };

static inline uint16_t read_be16(const uint8_t *at)
{
    return at[0] << 8 | at[1];
}

static inline uint32_t read_be32(const uint8_t *at)
{
    return (uint32_t)read_be16(at) << 16 | read_be16(at + 2);
}

static inline Bytes bytes_after(Bytes bytes, size_t count)
{
    return (Bytes){bytes.data + count, bytes.size - count};
}

static inline CaptureEnd ipv4_end(const void *address)
{
    CaptureEnd end = {.address = {[IPV4_AT - 2] = 0xFF, [IPV4_AT - 1] = 0xFF}};
    memcpy(end.address + IPV4_AT, address, sizeof end.address - IPV4_AT);
    return end;
}

/* One direction of a conversation. It has no padding, so it can be hashed and compared as bytes. */
typedef struct {
    CaptureEnd from, to;
} Flow;

/* For keys that start with a Flow. */
guint flow_hash(const void *flow);
gboolean flow_equal(const void *left, const void *right);

/* An IP packet's payload, or a fragment of it. */
typedef struct {
    Flow flow; /* without ports */
    uint8_t protocol;
    Bytes payload;
    bool cut; /* the file lacks its end */
    bool more_fragments;
    uint32_t id, offset;
} IpPacket;

bool frame_type_is_known(int link_type);
/* False if the frame holds no IP packet. */
bool frame_read(int link_type, Bytes frame, IpPacket *packet);

typedef struct Fragments Fragments;

Fragments *fragments_new(void);
void fragments_free(Fragments *fragments);
/* True if this one completes its packet, which `packet` then is until the next call. */
bool fragments_add(Fragments *fragments, IpPacket *packet, Nanos time);
/* How many packets were given up, or still lack a fragment. */
size_t fragments_incomplete(const Fragments *fragments);

/* Puts TCP segments in order, and drops what was sent twice. */
typedef struct Streams Streams;

Streams *streams_new(void);
void streams_free(Streams *streams);
/* Call it only when streams_next has nothing more. */
void streams_add(Streams *streams, Flow flow, Bytes segment, Nanos time);
/* Stops waiting for what is missing. */
void streams_end(Streams *streams);
bool streams_next(Streams *streams, CaptureItem *item);
