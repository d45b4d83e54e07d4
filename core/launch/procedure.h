/* `satrun run`: a procedure from its file. */
#pragma once

#include "launch/options.h"

/* With NULL for both paths, it takes those of the run that `options->failed` names. Returns the exit status. */
int launch_procedure(LaunchOptions *options, const char *campaign, const char *procedure);
