/* A loaded run, from its folder and record to its summary. */
#pragma once

#include "launch/load.h"
#include "launch/unrecorded_commands.h"

/* Runs it in a new folder, writes the reports and prints the summary. Returns the exit status. */
int launch_run(Launch *launch);
/* Like launch_run, for the run in `folder`. It frees `record`, its reader, before the run goes on. */
int launch_continue(Launch *launch, const char *folder, Record **record, const RunProgress *standing, Doubt *doubt);
