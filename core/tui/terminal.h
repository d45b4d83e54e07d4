/* The terminal that a run was started on: live lines below the log, and questions. It is a console like the others.
 * While the run is a background job, or once the terminal has gone, it neither draws nor reads. */
#pragma once

#include "control/control.h"
#include "tui/log_line.h"
#include "tui/output.h"

typedef struct Terminal Terminal;

/* Standard output must be a terminal. Questions are put if standard input is one too. */
Terminal *terminal_new(Control *control, struct event_base *base, Output *output);
/* Takes the live lines away, and restores the terminal's modes. */
void terminal_free(Terminal *terminal);

/* Prints a safe line above the live lines, unless they show it well enough. */
void terminal_log(Terminal *terminal, LogWeight weight, const char *line);
