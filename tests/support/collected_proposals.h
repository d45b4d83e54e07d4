/* Collects a run's events about learning, and concludes them as the reports do. */
#pragma once

#include "learn/proposals.h"

/* `events` is an array for g_free. */
EventSink proposal_event_sink(GPtrArray *events);
Proposals *proposals_from_events(const GPtrArray *events);
