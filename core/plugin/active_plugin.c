#include "plugin/active_plugin_private.h"
#include "plugin/child.h"
#include "plugin/host_private.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static ActivePlugin own_slot;
ActivePlugin *active_plugin_slot = &own_slot;

void active_plugin_place(ActivePlugin *slot)
{
    active_plugin_slot = slot;
}

const PluginInfo *active_plugin_plugin(const Host *host, const ActivePlugin *slot)
{
    uint32_t number = slot->plugin;
    return number && number <= host->loaded->len ? host->loaded->pdata[number - 1] : NULL;
}

char *active_plugin_describe_end(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return g_strdup_printf(N_("called exit(%d)"), WEXITSTATUS(wait_status));
    const char *name = sigabbrev_np(WTERMSIG(wait_status));
    return name ? g_strdup_printf(N_("crashed (SIG%s)"), name)
                : g_strdup_printf(N_("crashed (signal %d)"), WTERMSIG(wait_status));
}

/* Passes signals on until the child ends. True if it was killed for staying in one call of a plugin. */
static bool await_end(pid_t child, const sigset_t *signals, int *status)
{
    uint32_t entries = 0;
    /* Ticks are counted, not time, which also passes while both processes are stopped. */
    for (int ticks = 0; waitpid(child, status, WNOHANG) == 0;) {
        siginfo_t info;
        int number = sigtimedwait(signals, &info, &(struct timespec){.tv_sec = 1});
        /* What comes from the terminal has reached the child too. */
        if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL)
            kill(child, number);
        if (number < 0)
            ticks = active_plugin_slot->plugin && active_plugin_slot->entries == entries ? ticks + 1 : 0;
        entries = number < 0 ? active_plugin_slot->entries : entries;
        if (ticks == PLUGIN_TIMEOUT_S) {
            kill(child, SIGKILL);
            waitpid(child, status, 0);
            return true;
        }
    }
    return false;
}

G_NORETURN static void watch(const Host *host, pid_t child, const sigset_t *signals)
{
    int status = 0;
    bool hung = await_end(child, signals, &status);
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    const PluginInfo *plugin = active_plugin_plugin(host, active_plugin_slot);
    if (hung || (plugin && !(number && sigismember(signals, number)))) {
        fprintf(stderr, "satrun: plugin %s %s\n", plugin ? plugin->path : "?",
                hung ? "hung" : active_plugin_describe_end(status));
        _exit(EXIT_FAILURE);
    }
    if (number) {
        signal(number, SIG_DFL);
        sigprocmask(SIG_UNBLOCK, signals, NULL);
        raise(number);
    }
    _exit(number ? EXIT_FAILURE : WEXITSTATUS(status));
}

void active_plugin_guard_process(const Host *host)
{
    static const int awaited[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t signals, earlier;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(awaited); i++)
        sigaddset(&signals, awaited[i]);
    sigprocmask(SIG_BLOCK, &signals, &earlier);
    /* If it were inherited as ignored, the child's status would be lost. */
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    pid_t parent = getpid();
    active_plugin_place(mmap(NULL, sizeof(ActivePlugin), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    pid_t child = active_plugin_slot == MAP_FAILED ? -1 : fork();
    if (child > 0)
        watch(host, child, &signals);
    if (child < 0)
        perror("satrun: cannot start a process for the plugins");
    if (child < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
    sigprocmask(SIG_SETMASK, &earlier, NULL);
}
