/* The service does its work on runs as a user would, by starting satrun. It never loads a campaign or a plugin itself.
 * Each child can read input files only in the floor's folder. */
#pragma once

#include "floor/floor.h"

/* What a run that the service started has printed, in its folder. */
#define CHILD_LOG "satrun.log"

/* A list of arguments, with the program at its start. */
GPtrArray *child_arguments(const char *subcommand);
void child_add(GPtrArray *arguments, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A GSpawnChildSetupFunc, for the demo's simulator and runs. */
void child_end_with_parent(void *unused);

typedef struct {
    int status; /* -1 if it did not end by itself */
    char *output, *errors;
} ChildResult;

void child_result_clear(ChildResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChildResult, child_result_clear)

/* Waits for the child's end, which has a limit in time and in output. */
ChildResult child_call(const Floor *floor, GPtrArray *arguments);
/* Starts a run that outlives the service, and waits until it is under way. If it is refused, the error is what it said.
 */
bool child_start_run(const Floor *floor, GPtrArray *arguments, const char *folder, GError **error);
