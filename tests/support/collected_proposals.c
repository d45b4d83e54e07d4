#include "support/collected_proposals.h"

#include "event/pack.h"

static void collect(void *events, const Event *event)
{
    if (event->kind >= EVENT_OBSERVED && event->kind <= EVENT_PROPOSAL)
        g_ptr_array_add(events, event_copy(event));
}

EventSink proposal_event_sink(GPtrArray *events)
{
    return (EventSink){collect, events};
}

Proposals *proposals_from_events(const GPtrArray *events)
{
    Proposals *proposed = proposals_new();
    for (guint i = 0; i < events->len; i++)
        proposals_take(proposed, events->pdata[i]);
    for (guint i = 0; i < events->len; i++)
        proposals_take_comparisons(proposed, events->pdata[i]);
    for (guint i = 0; i < proposals_commands(proposed)->len; i++)
        proposals_conclude(proposed, proposals_commands(proposed)->pdata[i]);
    return proposed;
}
