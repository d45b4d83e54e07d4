/* The lines of the report's log. Each kind has its own bound, so that many lines of one push out none of another. */
#pragma once

#include "event/event.h"

typedef enum {
    LOG_ROUTINE,
    LOG_ALARM,
    LOG_LINK,
    LOG_REPEAT,
    LOG_NOTABLE,
    LOG_ESSENTIAL, /* stops and interruptions, of which all are kept */
    LOG_KIND_COUNT
} LogKind;

typedef struct {
    GPtrArray *events; /* in the order of time, once it has ended */
    int64_t counts[LOG_KIND_COUNT], left_out[LOG_KIND_COUNT];
    Nanos newest; /* of any event since the run started or resumed; 0 once it has ended */
    Nanos held;   /* when a worker noticed that the run was gone, or 0 */
} RunLog;

RunLog run_log_new(void);
void run_log_clear(RunLog *log);
LogKind run_log_kind(const Event *event);
void run_log_add(RunLog *log, const Event *event);
/* Takes every event, and adds those that are always logged. */
void run_log_take(RunLog *log, const Event *event);
void run_log_end(RunLog *log, bool live);
