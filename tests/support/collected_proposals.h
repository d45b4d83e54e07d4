/* Collects a run's events about learning, and concludes them as the reports do. */
#pragma once

#include "learn/proposals.h"

/* `events` is an array for g_free. */
EventSink taught_sink(GPtrArray *events);
Proposals *taught_lessons(const GPtrArray *events);
