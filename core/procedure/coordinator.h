/* What satellites settle among themselves: sync, lock and abort_all. It is pure: events in, orders out. */
#pragma once

#include "event/event.h"

#include "procedure/plan.h"

typedef struct Coordinator Coordinator;

/* `give` gets each order, for one satellite, from within the coordinator's calls. */
Coordinator *coordinator_new(const Plan *plan, void (*give)(void *context, int satellite, const Order *order),
                             void *context);
void coordinator_free(Coordinator *coordinator);

/* Enters a satellite that takes part, with its RunnerSetup.position. Enter all of them before the first event, and on
 * a resume leave out those that had finished. */
void coordinator_enter(Coordinator *coordinator, int satellite, const char *position);
/* Gives an abort_all again, if the satellite at `position` had called for one. On a resume, call it for each satellite,
 * finished or not, once orders can be given and before an intent is answered. */
void coordinator_recall(Coordinator *coordinator, int satellite, const char *position);
/* Takes every event of the run. */
void coordinator_event(Coordinator *coordinator, const Event *event);

/* One of the floor's locks is passed on only after a grant, which holds until no satellite of this run wants it. This
 * lists those that are held or wanted. */
GPtrArray *coordinator_floor_locks(const Coordinator *coordinator);
void coordinator_grant(Coordinator *coordinator, const char *lock);
/* The floor does not answer. Those who await its grant get an ORDER_PROCEED with CHOICE_CLEANUP: a cleanup then waits
 * only as long as after a stop. */
void coordinator_tell_of_silence(Coordinator *coordinator);
