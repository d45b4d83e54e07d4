/* `satrun monitor`: live values with their age and limit state. */
#pragma once

#include "run/supervisor.h"

enum { MONITOR_MOST_VALUES = 5000 };

typedef struct Monitor Monitor;

/* Chooses the values. Each of `patterns`, which ends with NULL, is a parameter or a packet, and may have `*` and `?`;
 * with none, every parameter is taken. One that matches nothing is a fault, and so are too many values. */
Monitor *monitor_new(Input *input, const Campaign *campaign, char *const *patterns);
void monitor_free(Monitor *monitor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Monitor, monitor_free)

typedef struct {
    bool plain;  /* lines, even on a terminal */
    Nanos every; /* between two sets of lines */
    int count;   /* of sets, or 0 for no end */
} MonitorOptions;

/* Runs a supervisor that only listens, until the operator leaves or the lines' reader does. */
bool monitor_run(Monitor *monitor, Supervisor *supervisor, const MonitorOptions *options, GError **error);
