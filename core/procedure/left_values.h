/* A `together` row in cleanup goes out from the last satellite that gets there, which may have stopped before it set
 * the row's variables. So each satellite leaves its own values in its position, and the last borrows them if it must.
 */
#pragma once

#include "procedure/runner_private.h"

/* Takes the place of approval_begin_send for such a row, whose step may not be bound yet. */
bool left_values_begin_send(Runner *runner);
