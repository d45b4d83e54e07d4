/* The signals that stop a run through its cleanup. */
#pragma once

#include "event/reason.h"

#include <signal.h>

enum { STOP_SIGNAL_COUNT = 3 };
static const int STOP_SIGNALS[STOP_SIGNAL_COUNT] = {SIGINT, SIGTERM, SIGQUIT};

/* `timeout` and `sudo` pass one signal on twice: to the process, and to its group. */
#define SIGNAL_ECHO (100 * NANOS_PER_MILLI)

static inline GString *stop_signal_reason(int number)
{
    return number == SIGINT ? reason_add(NULL, CAUSE_SIGNAL_INTERRUPT)
                            : reason_add(NULL, CAUSE_SIGNAL_TERMINATE, number == SIGTERM ? "SIGTERM" : "SIGQUIT");
}
