/* Opens and closes a worker's links, and tells the record of them. */
#pragma once

#include "run/worker_links.h"

/* Opens the adapters and the channels. The satellites must have their runners before the loop turns. */
WorkerLinks *worker_links_new(Worker *worker);
/* Closes them in good order, just before the process ends. */
void worker_links_close(WorkerLinks *links);
/* Before a satellite gets its runner: says where the traffic of its links is kept. */
void worker_links_announce_capture(WorkerSatellite *owner);
/* After that: tells the runner what is already known of them. */
void worker_links_introduce(WorkerSatellite *owner);
/* Emits the counters of the satellite's links: all of them, or those that have changed. */
void worker_links_count(WorkerSatellite *owner, bool all);
