/* `satrun demo`: a run of the bundled example, beside a simulator of its own. */
#pragma once

#include "launch/options.h"

/* With `faults`, two satellites misbehave. Returns the exit status. */
int launch_demo(LaunchOptions *options, bool faults);
