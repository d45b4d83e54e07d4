/* Writes to a descriptor from a thread of its own, so that a reader that is slow, stopped or gone holds nobody up.
 * O_NONBLOCK would not do: the flag is shared with the shell, and a file on a stalled disk ignores it. */
#pragma once

#include "codec/basics.h"

enum { OUTPUT_MOST_WAITING = 4 << 20 };

typedef struct Output Output;

Output *output_new(int fd);
/* Waits until all is written, or until nothing has been taken for `timeout`. */
void output_free(Output *output, Nanos timeout);

void output_write(Output *output, const char *text);
/* The same for a line that can be spared: it is left out, and counted in a later line, while too much is waiting. */
void output_offer(Output *output, const char *line);
bool output_is_idle(Output *output);
