/* Fields that move, stretch or repeat: the form that placement_read.c makes and placement.c follows. */
#pragma once

#include "dictionary/telemetry_private.h"

/* A pivot is a field that others depend on. They are worked out in order, once for each reading. */
enum { MOST_PIVOTS = 1024 };

typedef enum { FROM_ZERO, FROM_PACKET_END, FROM_PIVOT_END, FROM_PIVOT_VALUE } Origin;

/* origin * factor + constant */
typedef struct {
    Origin origin;
    uint32_t pivot;
    int64_t factor, constant;
} Amount;

typedef struct {
    Field field;
    Amount offset, length, count; /* a length from the packet's end says where the field ends */
    int64_t step;
    const uint32_t *offsets; /* NULL, or one for each value, rising, in place of `step` */
} Layout;

struct Placement {
    PlacementCells cells; /* as written: a satellite's own rows may give the names in them another meaning */
    Layout layout;
    const GArray *pivots; /* of Layout */
    uint32_t pivot_count; /* how many of them come before it */
};
