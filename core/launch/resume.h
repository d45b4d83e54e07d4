/* `satrun resume`: checks that an interrupted run can go on, and with which files. */
#pragma once

#include "launch/options.h"
#include "launch/unrecorded_commands.h"

typedef enum { INPUTS_UNCHANGED = -1, INPUTS_RECORDED, INPUTS_CURRENT } InputChoice;

/* `name` is the run's folder, as it was typed. Returns the exit status. */
int launch_resume(LaunchOptions *options, const char *name, InputChoice inputs, Reboot reboot);
