#include "misdeeds.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

SatrunStatus mood_set(Mood *mood, const SatrunHost *host, const SatrunOption *about, const char *order)
{
    if (order[0] && (!strstr(order, " in ") || strlen(order) >= sizeof mood->order)) {
        host->explain(host, about, "wanted DEED in PLACE");
        return SATRUN_FAILED;
    }
    mood->host = host;
    snprintf(mood->order, sizeof mood->order, "%s", order);
    return mood_act(mood, "open");
}

bool mood_is(const Mood *mood, const char *deed, const char *place)
{
    char order[sizeof mood->order];
    return mood->order[0] && snprintf(order, sizeof order, "%s in %s", deed, place) > 0 &&
           strcmp(order, mood->order) == 0;
}

SatrunStatus mood_act(const Mood *mood, const char *place)
{
    static void *volatile leaked;
    if (mood_is(mood, "crash", place)) {
        /* A sanitizer's handler would turn the signal into an exit status. */
        struct sigaction action;
        if (sigaction(SIGSEGV, NULL, &action) == 0 && action.sa_flags & SA_SIGINFO)
            signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (mood_is(mood, "abort", place))
        abort();
    if (mood_is(mood, "exit", place))
        exit(0);
    if (mood_is(mood, "vanish", place))
        _exit(0);
    while (mood_is(mood, "hang", place))
        sleep(1);
    if (mood_is(mood, "stop", place))
        raise(SIGSTOP);
    for (volatile unsigned turns = 0; mood_is(mood, "spin", place); turns++) {
    }
    if (mood_is(mood, "leak", place) && (leaked = malloc(100)))
        leaked = NULL;
    if (mood_is(mood, "fail", place))
        mood->host->explain(mood->host, NULL, "not in the mood");
    if (mood_is(mood, "babble", place))
        return 42;
    return mood_is(mood, "fail", place) || mood_is(mood, "mumble", place) ? SATRUN_FAILED : SATRUN_OK;
}
