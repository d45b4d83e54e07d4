/* Where one count serves all of a link's ids, each id's own counts step unevenly and say little. The link's count still
 * steps by one. This follows it, and the other runs of counts beside it, so that the stream filter can tell to which of
 * them a packet belongs, however rare its id is. The filter still chooses the live run: this only keeps packets out. */
#pragma once

#include "plugin/stream.h"

enum { MOST_OTHER_RUNS = 4, REMEMBERED_COUNTS = 256 };

/* What is known of one id's count. Start from zeros. */
typedef struct {
    bool has_come, shares;
    uint64_t last;
} IdCount;

typedef struct {
    unsigned number; /* 0 while it is unused */
    PacketMark newest;
    Nanos began, pause;
    unsigned overlaps; /* how often the live run went on between two of its packets */
    bool is_shared;    /* it is not just the count of an id that has its own */
    bool is_foreign;   /* it has run beside the live one for longer than packets can be late */
    bool was_foreign;  /* beside an earlier live one, too */
    bool resumes;      /* it goes on from the run that was given up, or one with as good a claim */
} CountRun;

/* Start from zeros, and set the link's times. */
typedef struct {
    Nanos stale_after, lag;

    int signs;             /* of one count for all ids */
    PacketMark live;       /* the live run's highest count */
    PacketMark earlier[2]; /* that, about one and two half seconds ago */
    Stream pace;           /* of the live run */
    Nanos chosen;          /* when that became the live one */
    PacketMark left;       /* the end of the one before */
    PacketMark barred;     /* while runs are mixed: the newest of one that does not become live by lasting */
    unsigned runs;
    CountRun others[MOST_OTHER_RUNS];

    bool is_mixed; /* two runs go on, and there is no telling which is live */
    Nanos mixed_until;
    Nanos twice_until; /* after a count has come with two contents */
    struct {
        uint32_t hash, millis; /* the time goes round in 49 days */
        uint16_t id, round;    /* of the count, through these slots */
    } seen[REMEMBERED_COUNTS];
} SharedCount;

/* For each packet as it comes. Sets `mark->run`, and may change `is_mixed`. `id` is any number that stands for its id.
 */
void shared_count_take(SharedCount *shared, uint16_t id, IdCount *own, PacketMark *mark);
/* For each packet that is handed on as live. */
void shared_count_follow(SharedCount *shared, const IdCount *own, const PacketMark *mark);

bool shared_count_is_known(const SharedCount *shared);
/* Whether the count is known to be shared, and the packet is of another run than the live one. */
bool shared_count_is_other(const SharedCount *shared, const PacketMark *mark);
/* Whether, besides, the live run has gone on after it. */
bool shared_count_is_outlived(const SharedCount *shared, const PacketMark *mark);
/* When the live run counts as stopped, if it stays silent. */
Nanos shared_count_live_ends(const SharedCount *shared);
