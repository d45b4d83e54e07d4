/* One stream: the packets of one id that come from one host, with one run of sequence counts. It learns how far the
 * count steps and how often packets come, and says whether a packet can be its next. */
#pragma once

#include "codec/basics.h"

/* Stands for a sending host; see host_number in capture.h. */
typedef uint64_t Sender;
enum { SENDER_UNKNOWN = 0 };

/* For how long a stream that was given up may turn out to go on. */
#define LONGEST_DROPOUT (60 * NANOS_PER_SECOND)

/* What tells one packet from another. */
typedef struct {
    Sender sender;
    uint64_t count, mask; /* the mask is 0 if the count means nothing */
    uint32_t hash;
    unsigned run; /* a CountRun's number, or 0; see shared_count.h */
    Nanos time;
} PacketMark;

typedef struct {
    PacketMark first, newest;
    uint64_t packets;

    uint64_t step, widest_step; /* the last, and the widest of late; 0 until the count has moved */
    bool steps_vary;
    bool stands;      /* its sender gives several packets the same count */
    unsigned repeats; /* packets in a row with the newest one's count */

    Nanos interval;            /* the usual time between packets */
    Nanos pause, recent_pause; /* the longest of late, and the longest since `measured` */
    Nanos measured;
    int regularity;
} Stream;

uint32_t stream_hash(uint64_t count, Bytes data);

static inline uint64_t counts_between(const PacketMark *from, const PacketMark *to)
{
    return (to->count - from->count) & to->mask;
}

void stream_add(Stream *stream, const PacketMark *packet);

/* Whether its packets come at even intervals, so that it shows soon when they stop. */
bool stream_is_periodic(const Stream *stream);
/* Whether it is periodic, and its next packet would come at about this time. */
bool stream_is_due(const Stream *stream, Nanos time);
/* How long a silence means that it has stopped. */
Nanos stream_longest_silence(const Stream *stream);
/* Whether the packet's count is ahead by at most so many of the stream's steps. */
bool stream_is_within(const Stream *stream, const PacketMark *packet, unsigned steps);
/* Whether the packet's count is the next one, or the one after that if it comes late enough. */
bool stream_expects(const Stream *stream, const PacketMark *packet);
/* Whether a count that starts again would be like this packet's. */
bool stream_could_restart_at(const Stream *stream, const PacketMark *packet);
/* Whether lost or filtered packets explain the jump to this packet's count. */
bool stream_could_skip_to(const Stream *stream, const PacketMark *packet);
