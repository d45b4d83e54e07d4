/* Keeps other runs on this machine from commanding the same satellites. The kernel lets go when the last process that
 * has a claim ends. */
#pragma once

#include "record/facts.h"
#include "record/journal_writer.h"
#include "run/topology.h"

struct event_base;

typedef struct Claims Claims;

Claims *claims_new(void);
void claims_free(Claims *claims);

/* Takes a descriptor for each of the worker's links that can send commands or has a serial port, and opens its sockets.
 * Leaves out what a worker of the run `earlier` has marked; that may be NULL. */
bool claims_take(Claims *claims, const WorkerSpec *spec, const RunFacts *earlier, GError **error);
/* For the worker: tells a resume which satellites and ports will be free once it has ended. */
void claims_mark(const WorkerSpec *spec, const JournalWriter *journal);
/* Appends the links' descriptors, as int. */
void claims_list(const Claims *claims, const WorkerSpec *spec, GArray *descriptors);
/* From now on, tells a run that wants one of them that the run in `folder` holds it. */
void claims_answer(const Claims *claims, const WorkerSpec *spec, struct event_base *base, const char *folder);
