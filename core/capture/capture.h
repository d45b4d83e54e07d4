/* Traffic in files: reads pcap, pcapng and raw byte streams, compressed or not, and writes pcap into a spool. */
#pragma once

#include "capture/spool.h"

#include <string.h>
#include <sys/socket.h>

/* An IPv4 address stands in the form ::ffff:a.b.c.d. */
typedef struct {
    uint8_t address[16];
    uint16_t port;
} CaptureEnd;

/* From an AF_INET or AF_INET6 address. */
CaptureEnd capture_end(const struct sockaddr *address);

/* Stands for the end's host, whatever its port. Never 0. Each IPv4 address has its own; an IPv6 address is hashed. */
static inline uint64_t host_number(CaptureEnd end)
{
    uint64_t halves[2];
    memcpy(halves, end.address, sizeof halves);
    uint64_t network = halves[0] * UINT64_C(0x9E3779B97F4A7C15), number = network ^ network >> 32 ^ halves[1];
    return number ? number : 1;
}

typedef enum {
    CAPTURE_DATAGRAM, /* one UDP datagram */
    CAPTURE_OPENED,   /* a TCP connection was opened from `from` to `to`; no data */
    CAPTURE_STREAM,   /* the next bytes of a TCP stream, in order, or of a raw file, which has no time or ends */
    CAPTURE_CLOSED,   /* that connection ended; no data */
    CAPTURE_GAP,      /* when read: satrun could not keep some of the traffic before this; no ends or data */
} CaptureKind;

typedef struct {
    CaptureKind kind;
    Nanos time; /* UTC since 1970 */
    CaptureEnd from, to;
    Bytes data;
    bool after_gap; /* when read: some of this stream's bytes before these are missing */
} CaptureItem;

/* See run/equipment_capture.h. */
enum { CAPTURE_EQUIPMENT_PORT = 1 };
static inline bool capture_item_is_from_equipment(const CaptureItem *item)
{
    return item->kind == CAPTURE_DATAGRAM && item->from.port == 0 && item->to.port == CAPTURE_EQUIPMENT_PORT &&
           memcmp(item->from.address, item->to.address, sizeof item->to.address) == 0;
}

/* A telemetry packet as the judge got it: after the layers, the adapter and the choice of the live stream. */
typedef struct {
    uint32_t satellite, id; /* its index in the campaign, and the packet's id */
    uint8_t link;
    Nanos time;
    Bytes data;
    /* When read: */
    Nanos written;  /* no earlier than `time`, nor than the one before it in the capture */
    bool after_gap; /* packets before it are missing */
} CapturedPacket;

typedef struct CaptureReader CaptureReader;

/* Tells the format from the first bytes. `path` may be a pipe, "-" for standard input, or the name of a capture
 * that is stored in parts. */
CaptureReader *capture_open(const char *path, GError **error);
/* The same for one of many. `listed` is capture_parts_list of their folder. */
CaptureReader *capture_open_listed(const char *path, GHashTable *listed, GError **error);
void capture_reader_free(CaptureReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaptureReader, capture_reader_free)

/* Whether it is a raw byte stream. */
bool capture_is_raw(const CaptureReader *reader);
/* The next item, valid until the next call. False at the end; `error` is then set if the file is cut or damaged. */
bool capture_next(CaptureReader *reader, CaptureItem *item, GError **error);
/* The same for a reader that wants only the packets. */
bool capture_next_packet(CaptureReader *reader, CapturedPacket *packet, GError **error);
/* After that error: whether the file merely ends too soon, so that nothing in it is left unread. */
bool capture_is_cut_short(const CaptureReader *reader);
/* How many datagrams and fragmented TCP segments were left out so far because the file holds only a part of them. */
size_t capture_partial_count(const CaptureReader *reader);
/* How many TCP segments so far lack their end, as after a short snapshot length. Their first bytes are given. */
size_t capture_cut_segment_count(const CaptureReader *reader);

typedef struct CaptureWriter CaptureWriter;

/* Starts the capture with this number; see parts.h. The store brings what it writes to the disk. */
CaptureWriter *capture_writer_new(Spool *spool, uint32_t number);
void capture_writer_free(CaptureWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaptureWriter, capture_writer_free)

/* These never wait. Stream bytes may be of any size; they read back in pieces of the same time. */
void capture_write(CaptureWriter *writer, const CaptureItem *item);
void capture_write_packet(CaptureWriter *writer, const CapturedPacket *packet);
