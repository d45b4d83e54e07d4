/* A control interface on satellites A and B, whose orders are written down instead of given. */
#pragma once

#include "control/control.h"
#include "control/message.h"
#include "web/web.h"

typedef struct {
    Input *input;
    Link links[2];
    Satellite satellites[2];
    Campaign campaign;
    struct event_base *base;
    LiveState *live_state;
    Control *control;
    GString *orders; /* a line for each: kind, satellite, question, subject, user and reason */
} ControlBench;

/* A has the links umbilical and radio. Both have the parameters POWER.volts and POWER.amps, and MANY.p0 to MANY.p99. */
ControlBench *control_bench_new(void);
void control_bench_free(ControlBench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ControlBench, control_bench_free)

/* Satellite A asks question 7, with the choices yes and no. */
void control_bench_ask(ControlBench *bench);
/* Lets the servers deal with what has come. */
void control_bench_turn(const ControlBench *bench);
/* A connection to a web console on loopback, which never blocks. */
int control_bench_browse(const Web *web);
