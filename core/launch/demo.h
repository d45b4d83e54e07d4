/* `satrun demo`: a run of the bundled example, beside a simulator of its own. */
#pragma once

#include "launch/options.h"

/* With `faults`, two satellites misbehave. Returns the exit status. */
int launch_demo(LaunchOptions *options, bool faults);
/* A campaign file's text, with loopback addresses that are this process's own. The caller frees it. */
char *demo_campaign_text(const char *path, GError **error);
