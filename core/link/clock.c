#include "link/clock.h"

#include <event2/event.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <time.h>

/* Slewing moves both clocks alike, so only a step changes the lead. Less than this is the time between two readings. */
#define LEAST_STEP INT64_C(10000)

static Nanos origin, lead;

static Nanos read_clock(clockid_t id)
{
    struct timespec time;
    clock_gettime(id, &time);
    return time.tv_sec * NANOS_PER_SECOND + time.tv_nsec;
}

Nanos clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC) + origin;
}

/* The best of several tries, because the process can be put aside between two readings. */
static Nanos measure_lead(void)
{
    Nanos best = 0, narrowest = NANOS_NEVER;
    for (int i = 0; i < 4; i++) {
        Nanos before = clock_now(), wall = read_clock(CLOCK_REALTIME), width = clock_now() - before;
        if (width < narrowest) {
            narrowest = width;
            best = wall - before - width / 2;
        }
    }
    return best;
}

void clock_start(Nanos earliest)
{
    origin += measure_lead();
    Nanos behind = earliest - clock_now();
    origin += MAX(behind, 0);
    lead = measure_lead();
}

struct timeval clock_span(Nanos span)
{
    int64_t micros = (MAX(span, 0) + 999) / 1000;
    return (struct timeval){micros / G_USEC_PER_SEC, micros % G_USEC_PER_SEC};
}

static struct event_base *new_loop(int flags)
{
    struct event_config *config = event_config_new();
    event_config_set_flag(config, flags | EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    return base;
}

struct event_base *clock_new_loop(void)
{
    return new_loop(EVENT_BASE_FLAG_PRECISE_TIMER);
}

static void on_alarm(G_GNUC_UNUSED evutil_socket_t timer, G_GNUC_UNUSED short what, void *alarm)
{
    ((LoopAlarm *)alarm)->at = NANOS_NEVER;
}

struct event_base *clock_new_loop_with_alarm(LoopAlarm *alarm)
{
    *alarm = (LoopAlarm){timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), NANOS_NEVER};
    struct event_base *base = alarm->timer < 0 ? NULL : new_loop(0);
    /* Only the edge is wanted, so the timer need not be read. */
    if (base)
        event_add(event_new(base, alarm->timer, EV_READ | EV_PERSIST | EV_ET, on_alarm, alarm), NULL);
    return base;
}

void clock_wake_by(LoopAlarm *alarm, Nanos time)
{
    if (time >= alarm->at)
        return;
    alarm->at = time;
    Nanos own = MAX(time - origin, 1); /* 0 would stop the timer */
    timerfd_settime(alarm->timer, TFD_TIMER_ABSTIME,
                    &(struct itimerspec){.it_value = {own / NANOS_PER_SECOND, own % NANOS_PER_SECOND}}, NULL);
}

ClockReading clock_read(void)
{
    Nanos now = clock_now();
    if (llabs(read_clock(CLOCK_REALTIME) - now - lead) > LEAST_STEP)
        lead = measure_lead();
    return (ClockReading){now, lead};
}

/* How far a time lies outside the span in which the packet must have come. */
static Nanos misfit(const Arrivals *arrivals, Nanos at, Nanos now)
{
    return MAX(0, MAX(arrivals->not_before - at, at - now));
}

Nanos arrivals_place(Arrivals *arrivals, Nanos stamp, ClockReading reading)
{
    /* After a step, the packets that waited through it come first. They end with the first that fits the new lead
     * better, or that by the new lead has only just come. */
    Nanos anew = stamp - reading.lead;
    if (misfit(arrivals, anew, reading.now) < misfit(arrivals, stamp - arrivals->lead, reading.now) ||
        (anew <= reading.now && anew > reading.now - ARRIVALS_SLACK))
        arrivals->lead = reading.lead;
    arrivals->not_before = MAX(arrivals->not_before, MIN(stamp - arrivals->lead, reading.now));
    return arrivals->not_before;
}

void arrivals_idle(Arrivals *arrivals, ClockReading reading)
{
    *arrivals = (Arrivals){reading.lead, MAX(arrivals->not_before, reading.now - ARRIVALS_SLACK)};
}
