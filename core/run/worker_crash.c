/* Most of this runs in signals' handlers, after a plugin may have spoilt the heap. */
#include "run/worker_crash.h"

#include "run/hang_check.h"
#include "run/stop_signals.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const int FATAL_SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGALRM};

static char folder[PATH_MAX];
static const JournalHead *own_journal;
static const RingHead *own_ring;
static volatile pid_t watched; /* a plugin's child process is not */
static volatile pid_t standby;

void worker_close_output(void)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        dup2(nothing, descriptor);
    close(nothing);
}

void worker_crash_end_standby(void)
{
    if (standby > 0 && kill(standby, SIGKILL) == 0)
        waitpid(standby, NULL, 0);
    standby = 0;
}

void worker_crash_resume(void)
{
    /* A resume would repeat a cleanup command that the journal lacks. */
    if (watched != getpid() || !*folder || own_ring->lacks_safing || own_journal->taken_over)
        return;
    worker_crash_end_standby();
    worker_close_output();
    /* These would outlast the exec. Ignoring a signal drops one that is pending. */
    prctl(PR_SET_PDEATHSIG, 0);
    alarm(0);
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++)
        signal(STOP_SIGNALS[i], SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execl("/proc/self/exe", "satrun", "resume", folder, "--" WORKER_CRASH_OPTION, NULL);
}

static void on_fatal_signal(int number)
{
    worker_crash_resume();
    signal(number, SIG_DFL);
    raise(number);
}

void worker_crash_prepare(const Journal *journal, size_t ring)
{
    static char stack[64 << 10]; /* its own may have overflowed */
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    g_strlcpy(folder, journal_head(journal)->folder, sizeof folder);
    own_journal = journal_head(journal);
    own_ring = &own_journal->rings[ring];
    atexit(worker_crash_resume);
}

void worker_crash_watch(void)
{
    for (size_t i = 0; !watched && i < G_N_ELEMENTS(FATAL_SIGNALS); i++)
        sigaction(FATAL_SIGNALS[i], &(struct sigaction){.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK}, NULL);
    watched = watched ? watched : getpid();
    alarm(LONGEST_SILENCE_S);
}

/* It keeps none of the worker's descriptors, so that a resume finds the satellites free. */
G_NORETURN static void stand_by(pid_t worker)
{
    closefrom(STDERR_FILENO + 1);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_PDEATHSIG, SIGCHLD);
    while (getppid() == worker)
        sigwaitinfo(&all, NULL);
    watched = getpid();
    worker_crash_resume();
    _exit(EXIT_FAILURE);
}

void worker_crash_start_standby(void)
{
    pid_t worker = getpid();
    /* Not fork, which would run the plugins' handlers. */
    if (standby <= 0 && *folder && (standby = _Fork()) == 0)
        stand_by(worker);
}
