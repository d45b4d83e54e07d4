/* What the files that read and write captures share: the layers between a frame and a CaptureItem. */
#pragma once

#include "capture/capture.h"

#include <stdio.h>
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

static inline void put_be16(uint8_t *at, size_t number)
{
    at[0] = number >> 8;
    at[1] = number;
}

static inline void put_be32(uint8_t *at, uint32_t number)
{
    put_be16(at, number >> 16);
    put_be16(at + 2, number);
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

/* The pcap files that satrun writes, in the machine's byte order, with raw IP packets and nanoseconds. */
typedef struct {
    uint32_t magic;
    uint16_t major, minor;
    uint32_t unused[2], most_size, link_type;
} FileHead;

/* In a spool, a `size` of 0 starts the capture whose number is in `whole_size`. */
typedef struct {
    uint32_t seconds, nanos, size, whole_size;
} RecordHead;

enum { MOST_RECORD = sizeof(RecordHead) + IPV6_HEADER + MOST_IP_SIZE };
static const FileHead CAPTURE_FILE_HEAD = {0xA1B23C4D, 2, 4, {0}, IPV6_HEADER + MOST_IP_SIZE, 101};

/* A note is an IP packet that tells something of satrun's own, under a protocol number that is free for experiments.
 * After NOTE_MAGIC it has its kind and a link, in a byte each; a satellite, a packet's id, the packet's size and the
 * offset of the piece that follows, in 4 bytes each; and the packet's time. Its record's time never runs back. */
enum { NOTE_PROTOCOL = 253, NOTE_MAGIC = 0x5352, NOTE_HEADER = 28 };
enum { NOTE_KIND = 2, NOTE_LINK, NOTE_SATELLITE, NOTE_ID = 8, NOTE_SIZE = 12, NOTE_OFFSET = 16, NOTE_TIME = 20 };
enum { NOTE_OF_PACKET = 1, NOTE_OF_GAP };
enum { GAP_RECORD_SIZE = sizeof(RecordHead) + IPV4_HEADER + NOTE_HEADER };

/* A whole record, which says that traffic before this time is missing. */
void put_gap_record(uint8_t record[GAP_RECORD_SIZE], Nanos time);

/* Takes over a file that is compressed with zstd, and gives what it holds. Reading fails with ENODATA if it is cut. */
FILE *unpack_file(FILE *file);
/* The same for the parts of the capture that `path` names, as one file. NULL, with ENOENT, if it has none.
 * Without `listed`, it lists the folder itself. */
FILE *unpack_parts(const char *path, GHashTable *listed);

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
