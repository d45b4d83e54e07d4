/* What passes between the supervisor and a worker, beside the worker's events, which go through the journal.
 *
 * On a socket pair, the worker gets orders, the answers to its intents, EVENT_FINISHED of its equipment's users and
 * EVENT_RUN_ENDED, all as packed events.
 * A byte the other way asks the supervisor to read the journal at once. Either end's closing means its death. */
#pragma once

#include "event/event.h"
#include "plugin/active_plugin.h"

/* Shared, so that the supervisor can still read it when the worker has died. */
typedef struct {
    ActivePlugin active_plugin;
    volatile uint32_t beats;
    volatile uint32_t advancing; /* 1 more than the index of the satellite whose runner is being advanced, or 0 */
    _Atomic bool wants_calls;    /* the supervisor sets it; see worker_manager_ask_for_calls */
    char last_words[1024];       /* why the worker gave up, or "" */
    volatile int64_t unsent[];   /* RunnerSetup.unsent, for each of the worker spec's satellites */
} SharedState;

/* Such an intent is answered by the supervisor, once it is on the disk. A worker answers the others itself. */
static inline bool intent_awaits_disk(const Intent *intent)
{
    return intent->hazardous && !intent->safing;
}

/* The kinds that rest on traffic. */
#define VERDICT_EVENTS \
    (EVENT_BIT(EVENT_RESULT) | EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_ALARM) | EVENT_BIT(EVENT_FINISHED))
