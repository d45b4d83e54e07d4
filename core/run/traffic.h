/* A run's traffic in the supervisor: a spool for each worker spec, and the one store that empties them. */
#pragma once

#include "capture/store.h"
#include "event/event.h"
#include "run/topology.h"

typedef struct Traffic Traffic;

/* Makes the folder. Traffic that cannot be kept stops no run: traffic_report says why. */
Traffic *traffic_new(TrafficPolicy policy, const Topology *topology);
void traffic_free(Traffic *traffic);
/* NULL if there was no memory for it. */
Spool *traffic_spool(Traffic *traffic, size_t worker_spec);
/* What the names of a worker spec's captures start with. The caller frees it. */
char *traffic_stem(const WorkerSpec *spec);

/* After the first workers are forked, which then get no copy of the store's memory. */
void traffic_start(Traffic *traffic);
/* Where all traffic is wanted, gives the evidence a moment to reach its file before a verdict reaches the record. */
void traffic_secure(Traffic *traffic);
/* Once the workers have ended. */
void traffic_finish(Traffic *traffic);
/* Emits an alarm, a warning or a note for each kind of loss that is new. */
void traffic_report(Traffic *traffic, EventSink sink, Nanos now);
