#include "launch/simulator_watch.h"

static void look(SimulatorWatch *watch, size_t satellite)
{
    if (watch->record && simulator_marks_found(watch->marks, satellite))
        record_mark_simulated(g_steal_pointer(&watch->record));
}

/* A simulator may start after the run and end before it, so each sign of life is a time to look. */
static void take_event(void *watch, const Event *event)
{
    const EventKinds signs = EVENT_BIT(EVENT_LINK) | EVENT_BIT(EVENT_HEARD) | EVENT_BIT(EVENT_RESULT);
    if (event->satellite != NO_SATELLITE && (signs & EVENT_BIT(event->kind)))
        look(watch, event->satellite);
}

void simulator_watch_start(SimulatorWatch *watch, Supervisor *supervisor, RecordWriter *record)
{
    watch->record = record;
    for (size_t i = 0; i < supervisor_campaign(supervisor)->satellite_count; i++)
        look(watch, i);
    supervisor_observe(supervisor, (EventSink){take_event, watch});
}
