/* Records runs in virtual time, with their traffic, and judges them again.
 *
 * The satellite sends `count` and `mode` every 0.1 s. PING raises `count`, SAFE sets `mode` to 9, and 0.3 s after DROP
 * some telemetry is lost. KICK sets `mode` to 9 for 0.5 s, and LATE does so after 0.5 s. DEAD does nothing. */
#pragma once

#include "event/event.h"

#define COLUMNS "step,action,command,parameter,method,value,when,delay_s,on_fail,arguments,description\n"

/* A change to whichever file has the text. */
typedef struct {
    const char *from, *to;
} Edit;

typedef struct {
    const char *procedure;
    const char *called; /* the text of called.csv, or NULL */
    Edit in_run, afterwards;
    double recorded_until; /* in seconds; 0 for the whole run */
    double aborted_at;     /* likewise */
    double resumed_at;     /* likewise */
    const char *only_case;
    Nanos read_after; /* how long each packet waits in the socket, beyond a microsecond */
} RejudgedRunSetup;

/* The results, samples and alarms of the run, then "|", then those of judging it again. It lasts until the next call.
 */
const char *run_and_rejudge(RejudgedRunSetup setup);

#define REJUDGE(rows, ...) run_and_rejudge((RejudgedRunSetup){COLUMNS rows, __VA_ARGS__})
