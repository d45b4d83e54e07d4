#include "decode/missing_counts.h"

#include <stdbool.h>

enum { MOST_RUNS = 1 << 18, LONGEST_GAP_TO_THE_START = 1024, LATE_WINDOW = 64 };

typedef struct {
    uint64_t newest;
    uint64_t came; /* bit n: the count that is n behind the newest is not missing; 0 before the first */
} Run;

typedef struct {
    uint64_t missing, breaks;
} Reading;

typedef struct {
    Run of_all;
    Reading for_each_id, for_all;
} Sender;

static void follow(Run *run, Reading *reading, uint64_t count, uint64_t mask)
{
    uint64_t ahead = (count - run->newest) & mask, behind = (run->newest - count) & mask;
    reading->breaks += run->came && ahead != 1;
    if (run->came && behind < LATE_WINDOW && behind <= mask / 4) {
        reading->missing -= !(run->came >> behind & 1);
        run->came |= UINT64_C(1) << behind;
        return;
    }
    bool starts = !run->came || ahead > mask / 2 || (count <= 1 && ahead > LONGEST_GAP_TO_THE_START);
    reading->missing += starts ? 0 : ahead - 1;
    *run = (Run){count, starts ? UINT64_MAX : ahead < LATE_WINDOW ? run->came << ahead | 1 : 1};
}

static void *block_of(SatrunMap *map, uint64_t key, size_t size)
{
    void *block = satrun_map_find(map, key);
    return block || map->count == MOST_RUNS ? block : satrun_map_add(map, key, size);
}

void missing_counts_add(MissingCounts *counts, uint64_t sender, const SatrunMessage *message)
{
    uint64_t mask = message->sequence_bits < 64 ? (UINT64_C(1) << message->sequence_bits) - 1 : UINT64_MAX;
    if (!counts->newest_sender.block || counts->newest_sender.key != sender)
        counts->newest_sender = (SatrunSlot){sender, block_of(&counts->senders, sender, sizeof(Sender))};
    Sender *readings = counts->newest_sender.block;
    Run *run = block_of(&counts->runs, sender * UINT64_C(0x9E3779B97F4A7C15) + message->id, sizeof *run);
    if (!readings || !run)
        return;
    follow(run, &readings->for_each_id, message->sequence & mask, mask);
    follow(&readings->of_all, &readings->for_all, message->sequence & mask, mask);
}

uint64_t missing_counts_total(const MissingCounts *counts)
{
    uint64_t total = 0;
    for (size_t i = 0; i < counts->senders.capacity; i++) {
        const Sender *sender = counts->senders.slots[i].block;
        if (sender)
            total +=
                (sender->for_all.breaks < sender->for_each_id.breaks ? sender->for_all : sender->for_each_id).missing;
    }
    return total;
}

void missing_counts_clear(MissingCounts *counts)
{
    satrun_map_clear(&counts->runs);
    satrun_map_clear(&counts->senders);
}
