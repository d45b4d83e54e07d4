/* A runner's events. */
#pragma once

#include "procedure/runner_private.h"
#include "procedure/step_events.h"

/* Its round lasts until the next call. */
StepRef emit_step_ref(Runner *runner, int row);
/* The requirements that the row verifies, or NULL. Valid until the next call. */
const char *emit_requirement(Runner *runner, int row);
/* A result of this moment for the row, with neither attempt nor verdict. */
Event emit_blank_result(Runner *runner, int row);

/* The row's description or prompt, with its variables filled in. It lasts until the next call, or the next result. */
const char *emit_prose(Runner *runner, int row);

/* Each gives the event the satellite and, if it has none, the time. */
void emit(Runner *runner, Event *event);
void emit_with_position(Runner *runner, Event *event);
void emit_position(Runner *runner);
/* Takes a cause and its values. */
#define emit_note(runner, ...) emit_note_and_free(runner, reason_add(NULL, __VA_ARGS__))
void emit_note_and_free(Runner *runner, GString *reason);
/* Frees the reason. */
void emit_alarm(Runner *runner, AlarmSource source, const char *name, AlarmLevel level, GString *reason);
/* Says what the runner waits for, and returns false. `until` may be NANOS_NEVER. */
bool emit_waiting(Runner *runner, Activity activity, Nanos until);
