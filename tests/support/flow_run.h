/* Scripted runs of procedures whose commands take no arguments. */
#pragma once

#include "support/scripted_run.h"
#include "support/suite.h"

#define COMMANDS \
    "NOOP,accepted,inc,1\n" \
    "SAFE,mode,eq,9\n" \
    "BAD,level,eq,99\n" \
    "FIRE,accepted,inc,1,,,yes\n" \
    "COLD,temp,lt,0,before\n" \
    "COLD,,none"
#define WORKS "NOOP add accepted=1; FIRE add accepted=1; SAFE set mode=9;"
#define HEADER "action,command,value,parameter,method,on_fail,delay_s,satellite,step\n"
#define RUN(procedure, ...) RUN_SCRIPT(COMMANDS, HEADER procedure, WORKS __VA_ARGS__)

#define GUARDED \
    "guard,,3,volts,gt,,,,floor\n" \
    ",NOOP\n" \
    "wait,,,,,,30\n" \
    ",NOOP\n" \
    "cleanup\n" \
    ",SAFE"
