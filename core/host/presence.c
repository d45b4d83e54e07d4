#include "host/internal.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static Presence own_slot;
Presence *presence_slot = &own_slot;

static const int FATAL_SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction earlier_actions[NSIG];
static const Host *guarded_host;
static pid_t guarded_process;

void presence_place(Presence *slot)
{
    presence_slot = slot;
}

const PluginInfo *presence_plugin(const Host *host, const Presence *slot)
{
    uint32_t number = slot->plugin;
    return number && number <= host->loaded->len ? host->loaded->pdata[number - 1] : NULL;
}

char *presence_describe_end(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return g_strdup_printf("called exit(%d)", WEXITSTATUS(wait_status));
    const char *name = sigabbrev_np(WTERMSIG(wait_status));
    return name ? g_strdup_printf("crashed (SIG%s)", name)
                : g_strdup_printf("crashed (signal %d)", WTERMSIG(wait_status));
}

/* Safe in a signal handler. False if no plugin is to blame. */
static bool name_culprit(const char *deed, const char *detail)
{
    if (!presence_slot->plugin || getpid() != guarded_process)
        return false;
    const PluginInfo *plugin = presence_plugin(guarded_host, presence_slot);
    const char *parts[] = {"satrun: plugin ", plugin ? plugin->path : "?", deed, detail, "\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts) && write(STDERR_FILENO, parts[i], strlen(parts[i])) >= 0; i++) {
    }
    return true;
}

static void on_fatal_signal(int number)
{
    name_culprit(" crashed with SIG", sigabbrev_np(number));
    sigaction(number, &earlier_actions[number], NULL);
    raise(number);
}

static void on_exit_call(void)
{
    if (name_culprit(" called exit", ""))
        _exit(EXIT_FAILURE);
}

void presence_guard_process(const Host *host)
{
    bool first = guarded_process == 0;
    guarded_host = host;
    guarded_process = getpid();
    if (!first)
        return;
    atexit(on_exit_call);
    const struct sigaction action = {.sa_handler = on_fatal_signal};
    for (size_t i = 0; i < G_N_ELEMENTS(FATAL_SIGNALS); i++)
        sigaction(FATAL_SIGNALS[i], &action, &earlier_actions[FATAL_SIGNALS[i]]);
}
