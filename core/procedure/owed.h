/* Cleanup commands whose link is down. */
#pragma once

#include "procedure/runner_private.h"

/* Whether the present row cannot run yet. owed_wait is then the next state. */
bool owed_blocks_row(const Runner *runner);
bool owed_wait(Runner *runner);
/* For a `wait` row that starts: it keeps the owed rows apart as well. */
void owed_note_wait(Runner *runner);

/* Turns to the first owed row whose link is back. False if there is none, and nothing has changed. */
bool owed_take_up(Runner *runner);
/* For a row that is done. If it was an owed one, turns back to the procedure and returns true. */
bool owed_end_row(Runner *runner);

/* The commands that would make the satellite safe from here, with commas between, or NULL. The caller frees it. */
char *owed_commands(const Runner *runner);
/* Finishes with the cleanup undone. */
bool owed_give_up(Runner *runner);
