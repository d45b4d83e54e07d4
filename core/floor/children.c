#include "floor/children.h"

#include "control/control_socket.h"
#include "input/exit_status.h"
#include "input/input.h"
#include "plugin/paths.h"
#include "record/facts.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SECONDS = 120, MOST_OUTPUT = 16 << 20, LOOK_EVERY_MICROSECONDS = 20000 };

GPtrArray *child_arguments(const char *subcommand)
{
    /* Asked once: after an upgrade, the kernel calls this process's own file deleted. */
    static char *program;
    if (g_once_init_enter(&program)) {
        g_autofree char *prefix = paths_prefix();
        g_once_init_leave(&program, g_build_filename(prefix, "bin", "satrun", NULL));
    }
    GPtrArray *arguments = g_ptr_array_new_with_free_func(g_free);
    child_add(arguments, "%s", program);
    child_add(arguments, "%s", subcommand);
    return arguments;
}

void child_add(GPtrArray *arguments, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_ptr_array_add(arguments, g_strdup_vprintf(format, values));
    va_end(values);
}

static void leave_session(G_GNUC_UNUSED void *unused)
{
    setsid();
}

void child_end_with_parent(G_GNUC_UNUSED void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void limit_time(G_GNUC_UNUSED void *unused)
{
    alarm(MOST_SECONDS);
}

static GPid spawn(const Floor *floor, GPtrArray *arguments, GSpawnChildSetupFunc setup, int output, int errors,
                  GError **error)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), INPUT_CONFINEMENT, floor->folder, true);
    environment = g_environ_unsetenv(environment, "PGPASSWORD");
    /* What it says is for the browser, even where the service has no locale. */
    environment = g_environ_setenv(environment, "LANGUAGE", language_tag(language_now()), true);
    if (language_now() != LANGUAGE_ENGLISH)
        environment = g_environ_setenv(environment, "LC_ALL", "C.UTF-8", true);
    g_ptr_array_add(arguments, NULL);
    GPid child = 0;
    g_spawn_async_with_fds(NULL, (char **)arguments->pdata, environment, G_SPAWN_DO_NOT_REAP_CHILD, setup, NULL, &child,
                           -1, output, errors, error);
    g_ptr_array_remove_index(arguments, arguments->len - 1);
    return child;
}

static int wait_for(GPid child)
{
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static char *read_from(int file, off_t start)
{
    off_t size = CLAMP(lseek(file, 0, SEEK_END) - start, 0, MOST_OUTPUT);
    g_autofree char *text = g_malloc0(size + 1);
    return g_strchomp(g_utf8_make_valid(pread(file, text, size, start) > 0 ? text : "", -1));
}

void child_result_clear(ChildResult *result)
{
    g_free(result->output);
    g_free(result->errors);
}

ChildResult child_call(const Floor *floor, GPtrArray *arguments)
{
    int output = memfd_create("output", MFD_CLOEXEC), errors = memfd_create("errors", MFD_CLOEXEC);
    g_autoptr(GError) error = NULL;
    GPid child = spawn(floor, arguments, limit_time, output, errors, &error);
    int status = child ? wait_for(child) : -1;
    ChildResult result = {status, read_from(output, 0),
                          status >= 0 ? read_from(errors, 0)
                                      : g_strdup(error ? error->message : _("It crashed, or took too long."))};
    close(output);
    close(errors);
    return result;
}

static void *reap(void *child)
{
    wait_for(GPOINTER_TO_INT(child));
    return NULL;
}

/* A run that takes a connection has a loop that turns, so it is past all that could refuse it. */
static bool answers(const char *folder)
{
    int socket = control_socket_connect(folder);
    if (socket < 0)
        return false;
    bool spoke =
        poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, 1000) > 0 && read(socket, &(char){0}, 1) == 1;
    close(socket);
    return spoke;
}

/* Those who can write the folder are trusted as the service is, and need a way to the run while that is down. */
static void admit_group(const Floor *floor, GPtrArray *arguments)
{
    struct stat folder;
    struct group entry, *found = NULL;
    char texts[1 << 16];
    if (stat(floor->folder, &folder) == 0 && folder.st_mode & S_IWGRP && folder.st_gid == getegid() &&
        getgrgid_r(folder.st_gid, &entry, texts, sizeof texts, &found) == 0 && found)
        child_add(arguments, "--operators=%s", found->gr_name);
}

bool child_start_run(const Floor *floor, GPtrArray *arguments, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, CHILD_LOG, NULL);
    int log = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (log < 0)
        return fail(error, "cannot write %s: %s", path, translate_errno(errno));
    off_t start = lseek(log, 0, SEEK_END);
    admit_group(floor, arguments);
    GPid child = spawn(floor, arguments, floor->options.demo ? child_end_with_parent : leave_session, log, log, error);
    GPid ended = 0;
    int status = 0;
    for (Nanos end = floor_clock() + MOST_SECONDS * NANOS_PER_SECOND;
         child && !(ended = waitpid(child, &status, WNOHANG)) && !answers(folder) && floor_clock() < end;)
        g_usleep(LOOK_EVERY_MICROSECONDS);
    if (child && !ended)
        g_thread_unref(g_thread_new("run", reap, GINT_TO_POINTER(child)));
    g_autofree char *said = read_from(log, start);
    close(log);
    g_autofree char *record = g_build_filename(folder, RECORD_FILE, NULL);
    bool has_run = WIFEXITED(status) && WEXITSTATUS(status) != EXIT_REFUSED && g_file_test(record, G_FILE_TEST_EXISTS);
    return child && (!ended || has_run || fail(error, "%s", said));
}
