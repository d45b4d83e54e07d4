/* With the supervisor dead, nobody would replace a worker that crashes or hangs, and its cleanup would not be sent. So
 * its process becomes `satrun resume --cleanup`, which takes the whole run over. If it is killed, which it cannot see,
 * a standby process does that. */
#pragma once

#include "record/journal.h"

/* The option of `satrun resume` that stands for --cleanup then, and gives the record the reason. */
#define WORKER_CRASH_OPTION "worker-crashed"

/* At the worker's start. A journal that belongs to no run's folder has nothing to resume. */
void worker_crash_prepare(const Journal *journal, size_t ring);
/* Once the supervisor has died, and then between turns: a worker that does not call it for long has hung. A signal's
 * handler may call it. */
void worker_crash_watch(void);
/* Once the supervisor has died. It does nothing if there is one. */
void worker_crash_start_standby(void);
/* For a worker that ends on purpose. */
void worker_crash_end_standby(void);
/* For a worker that gives up. It returns only if there is nothing that it can do. */
void worker_crash_resume(void);

/* Whoever reads the run's output waits until every process has closed it. */
void worker_close_output(void);
