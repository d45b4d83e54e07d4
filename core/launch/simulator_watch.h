/* Marks a run's record as simulated as soon as `satrun sim` is seen to play one of its satellites. */
#pragma once

#include "link/simulator_marks.h"
#include "run/supervisor.h"

typedef struct {
    SimulatorMarks *marks;
    RecordWriter *record; /* NULL once it is marked */
} SimulatorWatch;

/* Set `marks` first. The watch must outlive the supervisor's run. */
void simulator_watch_start(SimulatorWatch *watch, Supervisor *supervisor, RecordWriter *record);
