#include "run/priority.h"

#include <stdbool.h>
#include <sys/resource.h>

enum { RUN_NICENESS = -5, WORKER_NICENESS = -10 };

static bool raised;

void priority_raise_for_run(void)
{
    raised = getpriority(PRIO_PROCESS, 0) == 0 && setpriority(PRIO_PROCESS, 0, RUN_NICENESS) == 0;
}

void priority_raise_for_worker(void)
{
    if (raised)
        setpriority(PRIO_PROCESS, 0, WORKER_NICENESS);
}

void priority_restore(void)
{
    if (raised)
        setpriority(PRIO_PROCESS, 0, 0);
    raised = false;
}
