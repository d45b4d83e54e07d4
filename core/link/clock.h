/* The run's clock, and the kernel's receive times carried over to it. */
#pragma once

#include "codec/basics.h"

#include <sys/time.h>

/* Sets the clock to UTC, or to `earliest` if that is later. Processes forked afterwards share the setting. */
void clock_start(Nanos earliest);
Nanos clock_now(void);
/* A span as libevent wants it, rounded up. A negative one is 0. */
struct timeval clock_span(Nanos span);
/* An event loop whose timers are as precise as the clock. NULL if descriptors have run out. */
struct event_base *clock_new_loop(void);

typedef struct {
    int timer;
    Nanos at;
} LoopAlarm;

/* The loop above sets a kernel timer before each pass, which is slow. This one's timers may be a few milliseconds out,
 * and only its alarm is precise. Both last as long as the process. */
struct event_base *clock_new_loop_with_alarm(LoopAlarm *alarm);
/* The alarm is only ever brought forward, because waking once in vain costs less than moving it for each step. */
void clock_wake_by(LoopAlarm *alarm, Nanos time);

/* The kernel stamps packets by the wall clock, which may be stepped while they wait. One Arrivals follows one socket.
 */
typedef struct {
    Nanos lead;       /* of the wall clock over the run's, when the last packet came */
    Nanos not_before; /* no packet that is still to be read came earlier */
} Arrivals;

/* Both clocks, read together. */
typedef struct {
    Nanos now, lead;
} ClockReading;

ClockReading clock_read(void);
/* When the socket's next packet came, on the run's clock. `reading` was taken after the packet was read. */
Nanos arrivals_place(Arrivals *arrivals, Nanos stamp, ClockReading reading);
/* The socket was empty at some time after this reading. */
void arrivals_idle(Arrivals *arrivals, ClockReading reading);

/* A packet is stamped a little before it reaches its socket. */
#define ARRIVALS_SLACK (10 * NANOS_PER_MILLI)
