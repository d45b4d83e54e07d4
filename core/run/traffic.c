#include "run/traffic.h"

#include "capture/parts.h"
#include "input/folder.h"

#include <errno.h>

#define LONGEST_WAIT (20 * NANOS_PER_MILLI)
/* What may wait in memory for a slow disk. */
enum { ROOM_FOR_ALL = 256 << 20, LEAST_ROOM_FOR_ONE = 4 << 20 };

struct Traffic {
    TrafficPolicy policy;
    const Topology *topology;
    Spools *spools;
    TrafficStore *store; /* from the start on */
    GError *failure;     /* to prepare */
    bool told_loss, told_deletion;
};

Traffic *traffic_new(TrafficPolicy policy, const Topology *topology)
{
    Traffic *traffic = g_new(Traffic, 1);
    *traffic = (Traffic){policy, .topology = topology};
    size_t count = topology->worker_spec_count;
    Language language = language_use(LANGUAGE_ENGLISH);
    if (folder_make(policy.folder, &traffic->failure))
        traffic->spools = spools_new(count, MAX(ROOM_FOR_ALL / MAX(count, 1), LEAST_ROOM_FOR_ONE), &traffic->failure);
    language_use(language);
    return traffic;
}

void traffic_free(Traffic *traffic)
{
    g_clear_pointer(&traffic->store, traffic_store_free);
    g_clear_pointer(&traffic->spools, spools_free);
    g_clear_error(&traffic->failure);
    g_free(traffic);
}

Spool *traffic_spool(Traffic *traffic, size_t worker_spec)
{
    return traffic->spools ? spools_get(traffic->spools, worker_spec) : NULL;
}

char *traffic_stem(const WorkerSpec *spec)
{
    return capture_stem(((const Satellite *)spec->satellites->pdata[0])->id);
}

void traffic_start(Traffic *traffic)
{
    if (!traffic->spools)
        return;
    traffic->store = traffic_store_new(traffic->policy);
    for (size_t i = 0; i < traffic->topology->worker_spec_count; i++) {
        g_autofree char *stem = traffic_stem(&traffic->topology->worker_specs[i]);
        traffic_store_add(traffic->store, traffic_spool(traffic, i), stem);
    }
    traffic_store_adopt(traffic->store);
    traffic_store_start(traffic->store);
}

void traffic_secure(Traffic *traffic)
{
    if (traffic->store && !traffic->policy.limit)
        traffic_store_catch_up(traffic->store, LONGEST_WAIT);
}

void traffic_finish(Traffic *traffic)
{
    if (traffic->store)
        traffic_store_finish(traffic->store);
}

/* NULL if nothing was lost. */
static GString *describe_loss(const Traffic *traffic, TrafficState state)
{
    if (traffic->failure)
        return reason_add(NULL, CAUSE_TRAFFIC_NOT_KEPT, traffic->failure->message);
    if (state.failure)
        return state.failure == ENOSPC ? reason_add(NULL, CAUSE_TRAFFIC_NO_ROOM)
                                       : reason_add(NULL, CAUSE_TRAFFIC_NOT_KEPT, g_strerror(state.failure));
    return state.overflowed ? reason_add(NULL, CAUSE_TRAFFIC_TOO_FAST) : NULL;
}

void traffic_report(Traffic *traffic, EventSink sink, Nanos now)
{
    TrafficState state = traffic->store ? traffic_store_state(traffic->store) : (TrafficState){0};
    g_autoptr(GString) loss = traffic->told_loss ? NULL : describe_loss(traffic, state);
    if (loss) {
        traffic->told_loss = true;
        /* Only a run that was asked for all of its traffic fails for want of it. */
        Alarm alarm = {SOURCE_CAPTURE, CAPTURE_ALARM, NULL, traffic->policy.limit ? LEVEL_WARNING : LEVEL_ALARM,
                       reason_in(loss)};
        sink_emit(sink, &(Event){EVENT_ALARM, NO_SATELLITE, now, .alarm = alarm});
    }
    if (state.deleted && !traffic->told_deletion) {
        traffic->told_deletion = true;
        g_autoptr(GString) note =
            reason_add(NULL, CAUSE_TRAFFIC_DELETED, words_integer(traffic->policy.limit / 1000000).text);
        sink_emit(sink, &(Event){EVENT_NOTE, NO_SATELLITE, now, .note = {reason_in(note)}});
    }
}
