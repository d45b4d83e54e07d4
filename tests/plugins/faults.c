#include "faults.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

SatrunStatus fault_set(Fault *fault, const SatrunHost *host, const SatrunOption *about, const char *order)
{
    if (order[0] && (!strstr(order, " in ") || strlen(order) >= sizeof fault->order)) {
        host->explain(host, about, "wanted FAULT in PLACE");
        return SATRUN_FAILED;
    }
    fault->host = host;
    snprintf(fault->order, sizeof fault->order, "%s", order);
    return fault_inject(fault, "open");
}

bool fault_is(const Fault *fault, const char *kind, const char *place)
{
    char order[sizeof fault->order];
    return fault->order[0] && snprintf(order, sizeof order, "%s in %s", kind, place) > 0 &&
           strcmp(order, fault->order) == 0;
}

SatrunStatus fault_inject(const Fault *fault, const char *place)
{
    static void *volatile leaked;
    if (fault_is(fault, "crash", place)) {
        /* A sanitizer's handler would turn the signal into an exit status. */
        struct sigaction action;
        if (sigaction(SIGSEGV, NULL, &action) == 0 && action.sa_flags & SA_SIGINFO)
            signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (fault_is(fault, "abort", place))
        abort();
    if (fault_is(fault, "exit", place))
        exit(0);
    if (fault_is(fault, "vanish", place))
        _exit(0);
    while (fault_is(fault, "hang", place))
        sleep(1);
    if (fault_is(fault, "stop", place))
        raise(SIGSTOP);
    for (volatile int spins = fault_is(fault, "spin", place); spins;) {
    }
    if (fault_is(fault, "leak", place) && (leaked = malloc(100)))
        leaked = NULL;
    if (fault_is(fault, "fail", place))
        fault->host->explain(fault->host, NULL, "failing on purpose");
    if (fault_is(fault, "bad_status", place))
        return 42;
    return fault_is(fault, "fail", place) || fault_is(fault, "fail_silently", place) ? SATRUN_FAILED : SATRUN_OK;
}
