/* Keeps other runs on this machine from commanding the same satellites. The kernel lets go when the last process that
 * has a claim ends. */
#pragma once

#include "run/topology.h"

struct event_base;

typedef struct Claims Claims;

Claims *claims_new(void);
void claims_free(Claims *claims);

/* Takes a descriptor for each of the worker's links that can send commands. */
bool claims_take(Claims *claims, const WorkerSpec *spec, GError **error);
/* Appends those descriptors, as int. */
void claims_list(const Claims *claims, const WorkerSpec *spec, GArray *descriptors);
/* From now on, tells a run that wants one of them that the run in `folder` holds it. */
void claims_answer(const Claims *claims, const WorkerSpec *spec, struct event_base *base, const char *folder);
