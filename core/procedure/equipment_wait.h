/* A `send` that waits for its turn on equipment, and cleanup for equipment that waits behind other rows. */
#pragma once

#include "procedure/runner_private.h"

/* Whether the present row needs a turn, and has none. */
bool equipment_turn_is_due(const Runner *runner);

typedef enum {
    TURN_AWAITED, /* the state returns false */
    TURN_TAKEN,   /* others' commands may have to settle first */
    TURN_LEFT_TO_OTHER,
    TURN_UNANSWERED /* cleanup cannot wait any longer */
} TurnOutcome;
TurnOutcome equipment_await_turn(Runner *runner);

/* For a row that is ready to send. True if it must wait for those with whom it sends together. */
bool equipment_awaits_others(Runner *runner);

/* For a cleanup row on one of the satellite's own links, which has given no sign of life since `since`: when the row
 * must make way for a later command to equipment, such as a supply's OFF. If there is none, the answer turns to
 * NANOS_NEVER at that time. */
Nanos equipment_due_despite_dead_link(const Runner *runner, int link, Nanos since);
