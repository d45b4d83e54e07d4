/* The newest event for each of one satellite's variables: all that a new runner or a replay needs of them.
 *
 * The variables that one row sets are a *change*. Its last event carries the position after the row, and the position
 * counts the changes. So a change holds whole or not at all, and one that was lost is noticed. */
#pragma once

#include "event/event.h"

typedef struct SavedVariables SavedVariables;

/* Give it each of the satellite's events in turn. It makes `*saved` at the first that matters. */
void saved_variables_note(SavedVariables **saved, const Event *event);
void saved_variables_free(SavedVariables *saved);

/* Each takes NULL. The number of the last whole change. */
int64_t saved_variables_changes(const SavedVariables *saved);
void saved_variables_each(const SavedVariables *saved, EventSink sink);
