/* The way from row to row. */
#pragma once

#include "procedure/runner_private.h"

/* A runner's first state: deals with the row that its position was at. */
bool flow_recover(Runner *runner);
/* Goes on as the position's phase says. */
bool flow_continue(Runner *runner);
bool flow_begin_row(Runner *runner);
/* Puts the position's limit set in force. */
void flow_choose_limits(Runner *runner);
