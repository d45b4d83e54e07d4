/* Runs a procedure in virtual time against satellites that do exactly what a script says.
 *
 * Every 0.1 s they send POWER (level, heater OFF|ON, volts in 0.01 V, temp, rate, ticks, faults) and OBC (accepted,
 * a counter; mode; name, a string). EVENT (code, detail) is an event packet. Commands are accepted after 1 ms.
 *
 * A script is statements between semicolons: `[SATELLITE:]WHEN[+SECONDS] VERB [WORD]...`. WHEN is a time in seconds, or
 * a command, for each time that it arrives. The verbs:
 *   set NAME=RAW...   add NAME=RAW...   emit PACKET [NAME=RAW | cut=BYTES]...   mute [PACKET]   unmute
 *   lose   down [relay]   up [relay]   deliver DELIVERY
 *   refuse   ignore (these two answer the command at hand, if given without a delay)
 *   abort   pause   step   continue   answer CHOICE   restart   die   full (the record can no longer be written)
 *   echo (sets `level` to the last argument that came)   answer value|command TEXT...
 *   other PACKET   unclear PACKET   clear PACKET   reboot PACKET (news of its stream)
 * `emit-0.5` dates its packet earlier, like one that was slow to be read; `emit+1` later, as after a stall. */
#pragma once

#include "procedure/runner.h"

typedef struct {
    /* Lines of command,parameter,method,value,when,tolerance,hazardous,restarts. Timeouts are 1 s. */
    const char *commands;
    const char *procedure; /* with its header */
    const char *script;
    const char *link;   /* YAML for the link's times; NULL for "lag_s: 0" */
    const char *limits; /* with its header, or NULL */
    int satellites;     /* A, B...; 0 for one */
    RunnerPolicy policy;
    EventSink events;       /* optional */
    const char *only_case;  /* or NULL for all */
    Nanos record_delay;     /* see VirtualGroundSetup */
    const char *arguments;  /* lines of command,argument,bit_offset,bit_length,min,max,conversion, or NULL */
    const char *setting;    /* as for --set, or NULL */
    bool over_tcp;          /* the telemetry */
    bool relay;             /* a second link, `relay`, shows the values as they were at the last use of that verb */
    const char *event_kind; /* the `kind` of EVENT; NULL for event */
} ScriptedRun;

enum { SCRIPTED_MOST_SATELLITES = 3 };

typedef struct {
    GString *verdicts, *deliveries, *sent; /* with spaces between; a command with data is sent as NAME:FIRST_BYTE */
    GString *log;                          /* a line for each result, alarm, question, sample and command */
    double last_sent, finished;            /* in seconds, or NaN */
} ScriptedResult;

/* What each satellite did. It lasts until the next call. If the input is refused, the first has the
 * messages in its log, and "refused" as its verdicts and as what it sent. */
const ScriptedResult *run_script(ScriptedRun setup);

#define RUN_SCRIPT(commands, procedure, ...) run_script((ScriptedRun){commands, procedure, .script = __VA_ARGS__})
#define ASSERT_VERDICTS(result, wanted) ASSERT_TEXT((result)->verdicts->str, wanted)
#define ASSERT_SENT(result, wanted) ASSERT_TEXT((result)->sent->str, wanted)
#define ASSERT_LOGGED(result, wanted) ASSERT_CONTAINS((result)->log->str, wanted)
#define WITH_OPERATOR .policy = {.attended = true}
