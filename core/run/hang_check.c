#include "run/hang_check.h"

#include <time.h>

#define LONGEST_PLUGIN_CALL (5 * NANOS_PER_SECOND)
enum {

    /* A fifth of a processor is enough to get on with. */
    ENOUGH_SHARE = 5,
};

/* Whether it is ready to run, stopped, or waiting for the disk: proc(5). */
static bool depends_on_the_machine(pid_t worker)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", worker);
    g_autofree char *text = NULL;
    const char *name_end = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    return name_end && strchr("RTtD", name_end[2]);
}

static Nanos processor_time(pid_t worker)
{
    clockid_t clock;
    struct timespec time = {0};
    if (clock_getcpuclockid(worker, &clock) == 0)
        clock_gettime(clock, &time);
    return time.tv_sec * NANOS_PER_SECOND + time.tv_nsec;
}

bool hang_check_has_stopped(HangCheck *check, pid_t worker, const SharedState *shared)
{
    if (shared->beats != check->beats) {
        *check = (HangCheck){.beats = shared->beats};
        return false;
    }
    Nanos processor = processor_time(worker), ran = check->processor ? processor - check->processor : 0;
    check->processor = processor;
    check->own_fault +=
        depends_on_the_machine(worker) ? CLAMP(ran * ENOUGH_SHARE, 0, NANOS_PER_SECOND) : NANOS_PER_SECOND;
    return ++check->silence >= LONGEST_SILENCE_S ||
           (shared->active_plugin.plugin && check->own_fault >= LONGEST_PLUGIN_CALL);
}
