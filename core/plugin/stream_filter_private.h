/* For stream_filter.c, which finds each packet's stream, stream_takeover.c, which decides which one is live, and
 * stream_damage.c. */
#pragma once

#include "plugin/shared_count.h"
#include "plugin/stream_filter.h"

#include <satrun/map.h>

enum { MOST_RIVALS = 4, REMEMBERED_PACKETS = 127, ENOUGH_PACKETS = 3, NEAR_STEPS = 16 };

typedef struct {
    SatrunMessage message;
    PacketMark mark;
    bool late;
    uint8_t data[];
} HeldPacket;

/* A stream beside the live one. Unused while it has no packets. */
typedef struct {
    Stream stream;
    GQueue held;            /* its packets, until it is known whether it takes over */
    uint64_t live_before;   /* how many live packets had come before its first */
    uint64_t live_seen;     /* and before its newest */
    uint64_t live_disputed; /* and before its last one that the live stream expected too */
    unsigned overlaps;      /* how often live packets came between two of its own */
    unsigned run;           /* its packets since the last live one */
    unsigned disputes;      /* its last packets that the live stream expected too */
    bool has_news;          /* not all of its packets could be late copies */
    bool has_claim;         /* it may have been there from the start, or goes on from a stream that was given up */
    bool equal;             /* it has a claim and news, so it may as well be the live one */
    bool dropped;           /* there was no room to hold all its packets */
} Rival;

typedef struct {
    Stream left;           /* the live stream as it was before the last takeover */
    Stream before_restart; /* likewise, before the last one that was a restart */
} GivenUp;

/* The streams of one packet id. */
typedef struct {
    uint32_t id;
    uint16_t number; /* among the link's ids */
    Stream live;
    GivenUp *given_up; /* NULL before the first takeover */
    Rival *rivals;     /* NULL while there is none */
    int rival_count;   /* of places there, up to MOST_RIVALS */
    Nanos since;       /* its first packet */
    uint64_t live_packets;
    uint64_t damages_accounted; /* how many of the link's its own count has answered for */
    IdCount count;
    bool was_followed;                    /* the shared count has gone on from one of its packets */
    Nanos twice_until, twice_again_until; /* after one count has come with two contents; after another has */
    uint64_t twice_count;
    bool other_told, unclear;
    bool restart_told; /* another id has shown a restart, and this one has had no packet since */
    bool waits;        /* it is in the filter's `waiting` */
    /* Live packets, by their counts; and how often each count has gone round these slots. */
    uint32_t seen_hash[REMEMBERED_PACKETS];
    uint16_t seen_round[REMEMBERED_PACKETS];
} IdStreams;

#define FOR_EACH_RIVAL(rival, streams) \
    for (Rival * (rival) = (streams)->rivals; (rival) && (rival) < (streams)->rivals + (streams)->rival_count; \
         (rival)++)

struct StreamFilter {
    StreamFilterSetup setup;
    SenderChoice choice;
    SatrunMap ids;
    GPtrArray *waiting; /* the ids that hold packets */
    Nanos deadline;
    size_t held_bytes;

    /* The newest live packet of any id. */
    PacketMark newest;
    IdStreams *newest_of; /* NULL before the first */
    int sharing;          /* rises while one count seems to serve all ids */

    SharedCount shared;

    /* Damaged frames. */
    uint64_t damages, damages_accounted; /* so far; and those that the shared count has answered for */
    Nanos damaged_at;                    /* the newest */
    PacketMark newest_sharing;           /* the newest live packet with that count */
    bool has_several_hosts;              /* live packets have come from more than one */

    Sender neighbour;  /* the last host that was set aside beside a live one */
    Nanos restart_due; /* when a stream that is held will take over, unless the live one goes on */
    Nanos other_until; /* another stream is sending on the link */
};

void filter_tell(const StreamFilter *filter, const IdStreams *streams, StreamChange change, Nanos at);
/* Whether the host may be taken for the satellite's, where no stream says more. */
bool filter_trusts(const StreamFilter *filter, Sender sender);
/* Whether it is a copy of a live packet, or a live packet that later ones have overtaken. */
bool streams_is_late(const IdStreams *streams, const PacketMark *mark);
/* Counts a packet that is no evidence. */
void filter_set_aside(StreamFilter *filter, IdStreams *streams, const PacketMark *mark, bool late);
/* Adds a packet to the live stream, and hands it on. */
void filter_pass(StreamFilter *filter, IdStreams *streams, const SatrunMessage *message, const PacketMark *mark);
/* Before that: tells what the packet's count shows of the damaged frames before it. */
void filter_account_for_damage(StreamFilter *filter, IdStreams *streams, const PacketMark *mark);

/* Gives a packet to the live stream or to a rival. */
void filter_sort(StreamFilter *filter, IdStreams *streams, const SatrunMessage *message, const PacketMark *mark);

/* Holds a packet that has been added to the rival, or sets it aside. */
void rival_keep(StreamFilter *filter, IdStreams *streams, Rival *rival, const HeldPacket *packet);
void rival_drop_held(StreamFilter *filter, IdStreams *streams, Rival *rival);
/* Whether it began so little ahead of the live stream that it may be the same one, out of order. */
bool rival_is_just_ahead(const IdStreams *streams, const Rival *rival);
/* Decides all that can be decided by `now`, and brings the filter's deadline forward for the rest. */
void streams_review(StreamFilter *filter, IdStreams *streams, Nanos now);
