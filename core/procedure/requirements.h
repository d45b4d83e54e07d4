/* The `requirement` column. */
#pragma once

#include "procedure/position.h"

/* Adds to a list such as `REQ-1|REQ-2` those of the row, of the blocks around it and of its case that the list lacks.
 * Without an evaluation, variables stay as they are written. */
void requirements_add(GString *list, const Program *program, int row, const Evaluation *evaluation);
/* The same for each call that the position is in. */
void requirements_add_calls(GString *list, const Program *program, const Position *position,
                            const Evaluation *evaluation);
