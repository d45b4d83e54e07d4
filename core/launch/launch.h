/* A loaded run, from its folder and record to its summary. */
#pragma once

#include "launch/load.h"
#include "launch/unrecorded_commands.h"

/* Runs it in a new folder, writes the reports and prints the summary. Returns the exit status. */
int launch_run(Launch *launch);
/* Like launch_run, for the run in `folder`.  */
int launch_continue(Launch *launch, const char *folder, const RunFacts *run, UnrecordedCommands *unrecorded);
