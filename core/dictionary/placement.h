/* Fields that move, stretch or repeat: the form that placement_read.c makes and placement.c follows. */
#pragma once

#include "dictionary/telemetry_private.h"
#include "dictionary/text_form.h"

/* A base field is a field that others depend on. They are worked out in order, once for each reading. */
enum { MOST_BASE_FIELDS = 1024 };

typedef enum { FROM_ZERO, FROM_PACKET_END, FROM_BASE_END, FROM_BASE_VALUE, FROM_TERMINATOR } Origin;

/* origin * factor + constant */
typedef struct {
    Origin origin;
    uint32_t base;
    int64_t factor, constant;
} Amount;

typedef struct {
    Field field;
    Amount offset, length, count; /* a length from the packet's end says where the field ends */
    int64_t step;
    const uint32_t *offsets; /* NULL, or one for each value, rising, in place of `step` */
    TextForm *form;          /* NULL for all but a string with an encoding or a terminator */
} Layout;

static inline bool layout_is_single(const Layout *layout)
{
    return layout->count.origin == FROM_ZERO && layout->count.constant == 1;
}

typedef struct Derivation Derivation;

struct Placement {
    PlacementCells cells; /* as written: a satellite's own rows may give the names in them another meaning */
    Layout layout;
    const GArray *bases;          /* of Layout */
    uint32_t base_count;          /* how many of them come before it */
    bool is_derived;              /* it then has no layout */
    const Derivation *derivation; /* NULL after a fault */
};
