/* `satrun monitor`: a run that only listens. */
#pragma once

#include "tui/monitor.h"

/* `path` is the campaign's. See monitor_new for `patterns`. Returns the exit status. */
int launch_monitor(const char *path, const CampaignOptions *choice, char **patterns, const MonitorOptions *options);
