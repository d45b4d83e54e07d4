/* Connects a worker's satellites to the workers of their equipment, and its equipment to those of their users.
 *
 * The supervisor opens the listeners, so they outlive a worker's death; it is in no message's way. */
#pragma once

#include "run/worker_private.h"

/* For the satellite's RunnerSetup. */
EquipmentPost worker_equipment_post(WorkerSatellite *own);
/* Once it has its runner: connects, or takes connections. */
void worker_equipment_open(WorkerSatellite *own);
/* Sends what the runners have said. Call it before sleeping, and again at the time that it returns. */
Nanos worker_equipment_advance(Worker *worker, Nanos now);

/* For the supervisor's EVENT_FINISHED of a user, which may have no worker left to say where it stands. */
void worker_equipment_note_finish(Worker *worker, const Event *finished);

/* Whether it is equipment, and a user is connected. */
bool worker_equipment_has_users(const WorkerSatellite *own);
/* Disconnects a satellite for good, so that its equipment need not stay for it. */
void worker_equipment_let_go(WorkerSatellite *own);
