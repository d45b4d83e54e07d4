#include "support/collected_proposals.h"

#include "event/pack.h"

static void collect(void *events, const Event *event)
{
    if (event->kind >= EVENT_OBSERVED && event->kind <= EVENT_PROPOSAL)
        g_ptr_array_add(events, event_copy(event));
}

EventSink taught_sink(GPtrArray *events)
{
    return (EventSink){collect, events};
}

Proposals *taught_lessons(const GPtrArray *events)
{
    Proposals *proposed_commands = proposals_new();
    for (guint i = 0; i < events->len; i++)
        proposals_take(proposed_commands, events->pdata[i]);
    for (guint i = 0; i < events->len; i++)
        proposals_take_comparisons(proposed_commands, events->pdata[i]);
    for (guint i = 0; i < proposals_commands(proposed_commands)->len; i++)
        proposals_conclude(proposed_commands, proposals_commands(proposed_commands)->pdata[i]);
    return proposed_commands;
}
