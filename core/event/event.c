#include "event/event.h"

static const char *const KINDS[EVENT_KIND_COUNT] = {
    [EVENT_RUN_STARTED] = "run_started",
    [EVENT_RUN_RESUMED] = "run_resumed",
    [EVENT_RUN_ENDED] = "run_ended",
    [EVENT_INTENT] = "intent",
    [EVENT_FINDING] = "finding",
    [EVENT_PACKET] = "packet",
    [EVENT_SERIES] = "series",
    [EVENT_OBSERVED] = "observed",
    [EVENT_COMPARISON] = "comparison",
    [EVENT_PROPOSAL] = "proposal",
    [EVENT_RESULT] = "result",
    [EVENT_SAMPLE] = "sample",
    [EVENT_TREND] = "trend",
    [EVENT_ALARM] = "alarm",
    [EVENT_LINK] = "link",
    [EVENT_COUNTER] = "counter",
    [EVENT_NOTE] = "note",
    [EVENT_QUESTION] = "question",
    [EVENT_ANSWER] = "answer",
    [EVENT_ORDER] = "order",
    [EVENT_SYNC] = "sync",
    [EVENT_LOCK] = "lock",
    [EVENT_STOPPED] = "stopped",
    [EVENT_POSITION] = "position",
    [EVENT_FINISHED] = "finished",
    [EVENT_PROGRESS] = "progress",
    [EVENT_HEARD] = "heard",
    [EVENT_VALUE] = "value",
};
static const char *const VERDICTS[VERDICT_COUNT] = {"pass",  "unproven", "unjudged", "fail",
                                                    "error", "not_run",  "skipped"};
static const char *const DELIVERIES[] = {"not_sent", "sent", "accepted", "refused", "unknown"};

static int index_of(const char *const *names, int count, const char *name)
{
    int index = 0;
    while (index < count && g_strcmp0(names[index], name) != 0)
        index++;
    return index;
}

const char *event_kind_name(EventKind kind)
{
    return KINDS[kind];
}

EventKind event_kind_named(const char *name)
{
    return index_of(KINDS, EVENT_KIND_COUNT, name);
}

const char *verdict_name(Verdict verdict)
{
    return VERDICTS[verdict];
}

Verdict verdict_named(const char *name)
{
    return index_of(VERDICTS, VERDICT_COUNT, name);
}

const char *delivery_name(Delivery delivery)
{
    return DELIVERIES[delivery];
}
