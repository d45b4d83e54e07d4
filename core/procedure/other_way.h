/* Works out what the rows that a guess leaves out would have done to the variables; see doubt.h. */
#pragma once

#include "procedure/doubt.h"

/* The set of slots that the rows from `from` up to `end` can change. */
GHashTable *other_way_slots(Runner *runner, int from, int end);
/* Starts with the present values of those. */
OtherWay *other_way_from(Runner *runner, int from, int end);
/* Goes through some of those rows. The way is sure to enter `block`, and may or may not enter those inside it. */
void other_way_follow(Runner *runner, OtherWay *way, int from, int end, int block);
/* It meets the runner's way at the end of the block or call of this depth, or at once for DOUBT_NOW. */
void other_way_keep(Runner *runner, OtherWay *way, int depth);
