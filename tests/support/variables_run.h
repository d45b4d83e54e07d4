/* Scripted runs of procedures whose commands take arguments. */
#pragma once

#include "support/scripted_run.h"
#include "support/suite.h"

#define COMMANDS \
    "PUT,level,eq,$to\n" \
    "ARM,accepted,inc,1,,,yes\n" \
    "NOOP,accepted,inc,1\n" \
    "SAFE,mode,eq,9\n" \
    "BAD,level,eq,99\n" \
    "TRY"
#define ARGUMENTS \
    "PUT,to,0,8,,200\n" \
    "ARM,key,0,8\n" \
    "TRY,to,0,8"
#define HEADER \
    "action,command,arguments,parameter,method,value,on_fail,description,delay_s,step,link,unit,requirement\n"
#define WORKS "PUT echo; TRY echo; NOOP add accepted=1; ARM add accepted=1; SAFE set mode=9;"
#define RUN(procedure, ...) RUN_SCRIPT(COMMANDS, HEADER procedure, WORKS __VA_ARGS__, .arguments = ARGUMENTS)

static inline void assert_refused(const ScriptedResult *result, const char *message)
{
    ASSERT_VERDICTS(result, "refused");
    ASSERT_LOGGED(result, message);
}
