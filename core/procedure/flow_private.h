/* Between flow.c and flow_blocks.c. */
#pragma once

#include "procedure/flow.h"

static inline bool go_to(Runner *runner, int row)
{
    runner_move_to(runner, row);
    return runner_turn_to(runner, flow_begin_row);
}

static inline bool go_on(Runner *runner)
{
    return go_to(runner, runner->position.row + 1);
}

/* The states of those actions. */
bool flow_run_loop(Runner *runner);
bool flow_run_break(Runner *runner);
bool flow_run_end(Runner *runner);
bool flow_run_else(Runner *runner);
bool flow_run_call(Runner *runner);
bool flow_run_return(Runner *runner);

/* For a row that has been judged, or has had its result. */
bool flow_take_branch(Runner *runner, bool truth);
/* The same for an `if` or an `end` in cleanup that cannot be decided; see undecided.h. */
bool flow_guess(Runner *runner, Truth guess);
bool flow_next_round(Runner *runner);
bool flow_leave_file(Runner *runner);
bool flow_enter_after_error(Runner *runner);
/* Out of the innermost loop, or the called file that has ended. */
bool flow_leave_frame(Runner *runner);
