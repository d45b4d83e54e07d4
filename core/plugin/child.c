/* Runs untrusted work in a child process. Each message is its size and a serialised GVariant; size 0 ends the work,
 * so that a plugin's exit(0) is told from success. */
#include "plugin/child.h"

#include "plugin/active_plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 16 << 20 };
#define HUNG "hung"

struct Child {
    FILE *pipe;
};

static void send_bytes(Child *child, const void *data, uint32_t size)
{
    fwrite(&size, sizeof size, 1, child->pipe);
    fwrite(data, 1, size, child->pipe);
    fflush(child->pipe);
}

void child_send(Child *child, GVariant *message)
{
    g_autoptr(GVariant) owned = g_variant_ref_sink(message);
    send_bytes(child, g_variant_get_data(owned), g_variant_get_size(owned));
}

G_NORETURN static void run_in_child(int pipe, void (*work)(Child *child, void *context), void *context)
{
    static ActivePlugin own_slot;
    active_plugin_place(&own_slot);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* What a plugin prints must not end up in the command's output. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    /* Its words may go into the record; see codec/said.h. */
    language_use(LANGUAGE_ENGLISH);
    Child child = {fdopen(pipe, "w")};
    work(&child, context);
    send_bytes(&child, "", 0);
    _exit(EXIT_SUCCESS);
}

typedef enum { READ_DONE, READ_ENDED, READ_TIMED_OUT } ReadStatus;

static ReadStatus read_all(int pipe, void *buffer, size_t size)
{
    while (size) {
        int ready = poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, PLUGIN_TIMEOUT_S * 1000);
        ssize_t got = ready > 0 ? read(pipe, buffer, size) : -1;
        if (ready == 0)
            return READ_TIMED_OUT;
        if (got == 0 || (got < 0 && errno != EINTR))
            return READ_ENDED;
        buffer = (char *)buffer + MAX(got, 0);
        size -= MAX(got, 0);
    }
    return READ_DONE;
}

static ReadStatus read_messages(int pipe, const char *type, GPtrArray *messages)
{
    for (;;) {
        uint32_t size;
        ReadStatus reading = read_all(pipe, &size, sizeof size);
        if (reading != READ_DONE || size == 0)
            return reading;
        if (size > LONGEST_MESSAGE)
            return READ_ENDED;
        g_autofree void *data = g_malloc(size);
        if ((reading = read_all(pipe, data, size)) != READ_DONE)
            return reading;
        g_autoptr(GBytes) bytes = g_bytes_new_take(g_steal_pointer(&data), size);
        g_ptr_array_add(messages, g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(type), bytes, FALSE)));
    }
}

GPtrArray *child_run(void (*work)(Child *child, void *context), void *context, const char *type, char **ending)
{
    GPtrArray *messages = g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref);
    int ends[2] = {-1, -1};
    /* Otherwise a plugin's exit would write the buffers a second time. */
    fflush(NULL);
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) {
        close(ends[0]);
        run_in_child(ends[1], work, context);
    }
    *ending = pid < 0 ? g_strdup_printf(N_("got no process (%s)"), translate_errno(errno)) : NULL;
    close(ends[1]);
    if (pid > 0) {
        ReadStatus reading = read_messages(ends[0], type, messages);
        int status = 0;
        /* A process that is already ending keeps its own status. */
        kill(pid, SIGKILL);
        while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
        }
        if (reading == READ_TIMED_OUT)
            *ending = g_strdup_printf(HUNG " (no answer in %d s)", PLUGIN_TIMEOUT_S);
        else if (reading == READ_ENDED)
            *ending = active_plugin_describe_end(status);
    }
    close(ends[0]);
    return messages;
}

bool child_hung(const char *ending)
{
    return g_str_has_prefix(ending, HUNG);
}
