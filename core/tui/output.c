#include "tui/output.h"

#include "codec/language.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { PIECE_SIZE = 4096, GATHER_MICROS = 10000 };

struct Output {
    int fd;
    pthread_t thread;
    GMutex lock;
    GCond news;
    GString *waiting, *writing;
    size_t left_out;
    uint64_t pieces; /* written so far */
    bool asleep, closing, done;
};

/* What cannot be written is dropped: the reader has gone. */
static void write_out(Output *output)
{
    const GString *text = output->writing;
    for (size_t at = 0; at < text->len;) {
        ssize_t written = write(output->fd, text->str + at, MIN(text->len - at, PIECE_SIZE));
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return;
        if (written < 0) {
            poll(&(struct pollfd){.fd = output->fd, .events = POLLOUT}, 1, -1);
            continue;
        }
        at += written;
        __atomic_add_fetch(&output->pieces, 1, __ATOMIC_RELAXED);
    }
}

/* It never allocates, so a worker can be forked at any moment without inheriting a lock that this thread holds. */
static void *keep_writing(void *data)
{
    Output *output = data;
    g_mutex_lock(&output->lock);
    g_cond_broadcast(&output->news);
    while (output->waiting->len || !output->closing) {
        if (!output->waiting->len) {
            output->asleep = true;
            g_cond_wait(&output->news, &output->lock);
            output->asleep = false;
            continue;
        }
        GString *batch = output->waiting;
        output->waiting = output->writing;
        output->writing = batch;
        g_mutex_unlock(&output->lock);
        write_out(output);
        g_mutex_lock(&output->lock);
        g_string_truncate(batch, 0);
        /* Lines gather meanwhile, without waking this thread for each. */
        if (!output->closing)
            g_cond_wait_until(&output->news, &output->lock, g_get_monotonic_time() + GATHER_MICROS);
    }
    output->done = true;
    g_cond_broadcast(&output->news);
    g_mutex_unlock(&output->lock);
    return NULL;
}

Output *output_new(int fd)
{
    Output *output = g_new0(Output, 1);
    output->fd = fd;
    output->waiting = g_string_new(NULL);
    output->writing = g_string_new(NULL);
    g_mutex_init(&output->lock);
    g_cond_init(&output->news);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&output->thread, NULL, keep_writing, output);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        g_error("cannot start a thread: %s", translate_errno(failure));
    g_mutex_lock(&output->lock);
    while (!output->asleep)
        g_cond_wait(&output->news, &output->lock);
    g_mutex_unlock(&output->lock);
    return output;
}

static void append(Output *output, const char *text, size_t most_waiting)
{
    g_mutex_lock(&output->lock);
    if (output->waiting->len >= most_waiting) {
        output->left_out++;
    } else {
        if (output->left_out)
            g_string_append_printf(output->waiting, _("(%zu lines left out here, because nothing was reading them)\n"),
                                   output->left_out);
        output->left_out = 0;
        g_string_append(output->waiting, text);
        if (output->asleep)
            g_cond_broadcast(&output->news);
    }
    g_mutex_unlock(&output->lock);
}

void output_write(Output *output, const char *text)
{
    append(output, text, SIZE_MAX);
}

void output_offer(Output *output, const char *line)
{
    append(output, line, OUTPUT_MOST_WAITING);
}

bool output_is_idle(Output *output)
{
    g_mutex_lock(&output->lock);
    bool idle = !output->waiting->len && !output->writing->len;
    g_mutex_unlock(&output->lock);
    return idle;
}

void output_free(Output *output, Nanos timeout)
{
    output_write(output, "");
    g_mutex_lock(&output->lock);
    output->closing = true;
    g_cond_broadcast(&output->news);
    for (uint64_t seen = UINT64_MAX; !output->done;) {
        uint64_t pieces = __atomic_load_n(&output->pieces, __ATOMIC_RELAXED);
        if (pieces == seen)
            break;
        seen = pieces;
        gint64 deadline = g_get_monotonic_time() + timeout / 1000;
        while (!output->done && g_cond_wait_until(&output->news, &output->lock, deadline)) {
        }
    }
    bool done = output->done;
    g_mutex_unlock(&output->lock);
    if (!done) {
        /* The thread is stuck in write(), and keeps what it uses until the process ends. */
        pthread_detach(output->thread);
        return;
    }
    pthread_join(output->thread, NULL);
    g_mutex_clear(&output->lock);
    g_cond_clear(&output->news);
    g_string_free(output->waiting, TRUE);
    g_string_free(output->writing, TRUE);
    g_free(output);
}
