/* Keeps a worker's satellites safe while its supervisor is stalled, or dead.
 *
 * Without a supervisor the satellites are held: no further row starts, but guards stay in force. The worker stops them,
 * which runs their cleanup, when a guard breaks, at a signal, or after `hold_s`. It ends when nothing is left to hold,
 * or when a resume takes over. */
#pragma once

#include "run/worker_private.h"

/* STOP_SIGNALS must be blocked. */
void worker_hold_prepare(Worker *worker);
/* The supervisor has died. */
void worker_hold_begin(Worker *worker);
/* For each event of the satellite's runner. */
void worker_hold_note(WorkerSatellite *own, const Event *event);
/* Call it between turns. It may set `ending`. Returns when it is due again. */
Nanos worker_hold_advance(Worker *worker, Nanos now);
