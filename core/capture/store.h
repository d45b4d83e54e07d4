/* Brings the traffic in spools to the disk, compressed and within a bound, on a thread of its own. See parts.h. */
#pragma once

#include "capture/spool.h"

enum { TRAFFIC_DEFAULT_MB = 2000 };

typedef struct {
    const char *folder; /* absolute, and inside the run's folder; it must outlive the store */
    /* Beyond this many bytes, or when the disk is nearly full, the oldest parts are deleted. With 0 nothing is ever
     * deleted, and a disk that is nearly full gets no more. */
    uint64_t limit;
} TrafficPolicy;

typedef struct TrafficStore TrafficStore;

TrafficStore *traffic_store_new(TrafficPolicy policy);
/* Before the start. `stem` starts the names of the spool's files. */
void traffic_store_add(TrafficStore *store, Spool *spool, const char *stem);
/* Before the start: makes the parts that are in the folder already count towards the bound. */
void traffic_store_adopt(TrafficStore *store);
/* The process may fork afterwards. A child must neither use nor free the store. */
void traffic_store_start(TrafficStore *store);
/* Waits until all that is in the spools now is in the files, but no longer than `longest`. */
void traffic_store_catch_up(TrafficStore *store, Nanos longest);
/* Writes what is left, even without a start, and ends the thread. */
void traffic_store_finish(TrafficStore *store);
void traffic_store_free(TrafficStore *store);

/* What has happened since the start. */
typedef struct {
    bool deleted;    /* old parts made way */
    bool overflowed; /* a spool did, as the disk was too slow */
    int failure;     /* the errno of the first write that failed; ENOSPC too if the disk was nearly full */
} TrafficState;

TrafficState traffic_store_state(TrafficStore *store);
