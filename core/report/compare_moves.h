/* How a step's values and response times moved from one run to another. */
#pragma once

#include "report/measure.h"

typedef enum { MOVE_NONE, MOVE_DOUBTFUL /* beyond the threshold, but it may be noise */, MOVE_CERTAIN } MoveKind;

/* Of one quantity on one satellite. */
typedef struct {
    MoveKind kind;
    Measure was, is;              /* the medians, or else the round that moved farthest */
    int64_t rounds, rounds_moved; /* 0 for the medians */
} Move;

/* `old` and `new` are from measures_of_rounds, and are reordered. `earlier` gives each new satellite's old index.
 * `threshold` is in percent. There is a Move for all that both have. */
GArray *moves_between(GArray *old, GArray *new, const int *earlier, double threshold);
