/* Events as lines of a log, safe for a terminal. */
#pragma once

#include "event/event.h"

typedef enum {
    LOG_NOTHING, /* the event has no line */
    LOG_ROUTINE, /* live lines show it well enough */
    LOG_NOTABLE,
    LOG_WARNING,
    LOG_TROUBLE,
} LogWeight;

/* Appends the line, without its end. `satellite` is the id of the event's, or NULL. */
LogWeight log_line(GString *out, const Event *event, const char *satellite);

/* The same for --verbose: any recorded event, with all its fields. */
LogWeight log_line_in_full(GString *out, const Event *event, const char *satellite);

/* "2027-01-31 14:05:09.120", in local time. */
void log_append_time(GString *out, Nanos at);
