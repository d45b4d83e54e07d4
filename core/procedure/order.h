/* What the outside can tell a satellite's runner. */
#pragma once

#include "codec/basics.h"

typedef enum {
    ORDER_ANSWER,      /* question; subject: the choice. One that fits no open question is ignored. */
    ORDER_PAUSE,       /* holds before the next row. Guards and limits go on, and cleanup is never held. */
    ORDER_STEP,        /* runs one row, then holds */
    ORDER_CONTINUE,    /* ends a pause */
    ORDER_ABORT,       /* stops the procedure and runs its cleanup */
    ORDER_ACKNOWLEDGE, /* subject: an alarm's name, or NULL for all. It concerns the consoles and the record alone. */
    ORDER_WATCH,       /* subject: a parameter, as `PACKET.name`, whose EVENT_VALUEs are wanted */
    ORDER_UNWATCH,     /* undoes one ORDER_WATCH */
    ORDER_PROCEED,     /* from the coordinator: the sync is complete, or the lock is granted */
    ORDER_KIND_COUNT
} OrderKind;

typedef struct {
    OrderKind kind;
    int satellite; /* its index in the campaign, or NO_SATELLITE for all */
    int64_t question;
    const char *subject, *user, *reason;
} Order;
