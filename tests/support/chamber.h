/* Three satellites with a supply each, in one chamber, in virtual time. */
#pragma once

#include "support/simulated_run.h"

#define SECOND NANOS_PER_SECOND
#define HEAD "step,action,satellite,command,arguments,together,parameter,method,value,when,delay_s,timeout_s,on_fail\n"

enum { A, B, C, PSU_A, PSU_B, PSU_C, OVEN };

extern const char CHAMBER_CAMPAIGN[];

/* With its dictionaries. Gives its path. */
const char *chamber_write_campaign(const char *text);
/* The texts of those files; `scenario` may be NULL. */
SimulatedRun *chamber_start(const char *procedure, const char *scenario);
/* The same, to its end. */
SimulatedRun *chamber_run(const char *procedure, const char *scenario);
VirtualWorker *chamber_worker(const SimulatedRun *run, int satellite);
void chamber_order(const SimulatedRun *run, int satellite, OrderKind kind);
