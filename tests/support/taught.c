#include "support/taught.h"

#include "record/event_pack.h"

static void collect(void *events, const Event *event)
{
    if (event->kind >= EVENT_OBSERVED && event->kind <= EVENT_PROPOSAL)
        g_ptr_array_add(events, event_copy(event));
}

EventSink taught_sink(GPtrArray *events)
{
    return (EventSink){collect, events};
}

Lessons *taught_lessons(const GPtrArray *events)
{
    Lessons *lessons = lessons_new();
    for (guint i = 0; i < events->len; i++)
        lessons_take_proposals(lessons, events->pdata[i]);
    for (guint i = 0; i < events->len; i++)
        lessons_take_comparisons(lessons, events->pdata[i]);
    for (guint i = 0; i < lessons_all(lessons)->len; i++)
        lessons_conclude(lessons, lessons_all(lessons)->pdata[i]);
    return lessons;
}
