/* A capture that goes to the disk as a run's does. */
#pragma once

#include "capture/capture.h"
#include "capture/store.h"

typedef struct {
    Spools *spools;
    TrafficStore *store;
    CaptureWriter *writer;
} StoredCapture;

/* It is called A.pcap. `room` is the spool's. Nothing is stored before the end, unless the caller starts the store. */
StoredCapture stored_capture_begin(TrafficPolicy policy, size_t room);
TrafficState stored_capture_end(StoredCapture *capture);
