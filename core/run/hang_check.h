/* Tells a worker that hangs from one that a busy machine does not let run. */
#pragma once

#include "run/worker_messages.h"

/* Whatever the cause, its guards are unwatched meanwhile. */
enum { LONGEST_SILENCE_S = 30 };

/* All zeros for a new worker. */
typedef struct {
    uint32_t beats;
    int silence;     /* seconds since its last heartbeat */
    Nanos own_fault; /* the part of them in which it could have got on */
    Nanos processor; /* the time that it had run for, a second ago; 0 if that was not read */
} HangCheck;

/* Call it once a second. */
bool hang_check_has_stopped(HangCheck *check, pid_t worker, const SharedState *shared);
