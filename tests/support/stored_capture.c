#include "support/stored_capture.h"

StoredCapture stored_capture_begin(TrafficPolicy policy, size_t room)
{
    g_mkdir_with_parents(policy.folder, 0777);
    StoredCapture capture = {spools_new(1, room, NULL), traffic_store_new(policy), NULL};
    traffic_store_add(capture.store, spools_get(capture.spools, 0), "A");
    capture.writer = capture_writer_new(spools_get(capture.spools, 0), 1);
    return capture;
}

TrafficState stored_capture_end(StoredCapture *capture)
{
    traffic_store_finish(capture->store);
    TrafficState state = traffic_store_state(capture->store);
    capture_writer_free(capture->writer);
    traffic_store_free(capture->store);
    spools_free(capture->spools);
    return state;
}
