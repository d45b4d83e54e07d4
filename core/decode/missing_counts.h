/* How many packets the sequence counts show to be missing. A sender counts either for each id or for all together:
 * whichever reading has fewer breaks is taken. */
#pragma once

#include <satrun/map.h>
#include <satrun/plugin.h>

/* Start with all zeros. */
typedef struct {
    SatrunMap runs, senders;
    SatrunSlot newest_sender; /* saves a look-up for each packet */
} MissingCounts;

/* `sender` stands for a host and a port. The message has `sequence_bits`. */
void missing_counts_add(MissingCounts *counts, uint64_t sender, const SatrunMessage *message);
uint64_t missing_counts_total(const MissingCounts *counts);
void missing_counts_clear(MissingCounts *counts);
