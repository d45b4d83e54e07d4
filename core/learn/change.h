/* What a command did to one parameter, told from its trace. */
#pragma once

#include "event/terms.h"
#include "learn/trace.h"

/* In the order in which they tell most about a command. */
typedef enum { SHAPE_STATE, SHAPE_LEVEL, SHAPE_COUNT, SHAPE_RUN, SHAPE_PULSE, SHAPE_EVENT } Shape;

typedef struct {
    ChangeKind kind;
    /* The rest is for CHANGE_CHANGED. */
    Shape shape;
    size_t arrival; /* the first value in the trace that shows it */
    bool exact;     /* it came to one value and stayed there */
    bool slight;    /* as a slow counter, a drift or a restless state would also look */
    Band band;      /* raw values that cover where it came to, and not where it was; NaN for none */
} Change;

Change change_find(const Trace *trace);

/* Whether its name or unit speaks of time, or it is a packet's sequence count or checksum. */
bool parameter_sounds_like_clock(const Parameter *parameter);
bool parameter_sounds_like_counter(const Parameter *parameter);
/* Whether it is a physical quantity, as opposed to a state or a count. */
bool parameter_is_measured(const Parameter *parameter);
