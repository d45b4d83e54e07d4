#include "capture/background_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { WRITE_EVERY_MICROSECONDS = 100000, BYTES_WORTH_A_WRITE = 1 << 20, MOST_WAITING_BYTES = 256 << 20 };

struct BackgroundFile {
    int descriptor;
    GThread *thread;
    GMutex mutex; /* for all that follows */
    GCond work, done;
    GByteArray *waiting;
    bool writing, wanted, overdue, closing;
    int failure;
};

static int write_all(int descriptor, const GByteArray *bytes)
{
    for (size_t done = 0; done < bytes->len;) {
        ssize_t size = write(descriptor, bytes->data + done, bytes->len - done);
        if (size < 0 && errno != EINTR)
            return errno;
        done += MAX(size, 0);
    }
    return 0;
}

static void *write_until_closed(void *context)
{
    BackgroundFile *file = context;
    g_autoptr(GByteArray) spare = g_byte_array_new();
    g_mutex_lock(&file->mutex);
    while (!file->closing || file->waiting->len) {
        if (!file->wanted && !file->closing)
            g_cond_wait_until(&file->work, &file->mutex, g_get_monotonic_time() + WRITE_EVERY_MICROSECONDS);
        GByteArray *taken = file->waiting;
        file->waiting = g_byte_array_set_size(spare, 0);
        spare = taken;
        file->wanted = false;
        file->writing = true;
        bool sound = !file->failure;
        g_mutex_unlock(&file->mutex);
        int failure = sound ? write_all(file->descriptor, taken) : 0;
        g_mutex_lock(&file->mutex);
        file->failure = file->failure ? file->failure : failure;
        file->writing = file->overdue = false;
        g_cond_signal(&file->done);
    }
    g_mutex_unlock(&file->mutex);
    return NULL;
}

static void want_write(BackgroundFile *file)
{
    file->wanted = true;
    g_cond_signal(&file->work);
}

static ssize_t add(void *context, const char *bytes, size_t size)
{
    BackgroundFile *file = context;
    g_mutex_lock(&file->mutex);
    if (!file->failure && file->waiting->len > MOST_WAITING_BYTES)
        file->failure = ETIMEDOUT;
    if (!file->failure && g_byte_array_append(file->waiting, (const uint8_t *)bytes, size)->len > BYTES_WORTH_A_WRITE)
        want_write(file);
    g_mutex_unlock(&file->mutex);
    return (ssize_t)size;
}

static int close_file(void *context)
{
    BackgroundFile *file = context;
    g_mutex_lock(&file->mutex);
    file->closing = true;
    want_write(file);
    g_mutex_unlock(&file->mutex);
    g_thread_join(file->thread);
    close(file->descriptor);
    g_byte_array_unref(file->waiting);
    g_cond_clear(&file->work);
    g_cond_clear(&file->done);
    g_mutex_clear(&file->mutex);
    g_free(file);
    return 0;
}

BackgroundFile *background_file_create(const char *path, FILE **stream)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return NULL;
    BackgroundFile *file = g_new(BackgroundFile, 1);
    *file = (BackgroundFile){descriptor, .waiting = g_byte_array_new()};
    g_mutex_init(&file->mutex);
    g_cond_init(&file->work);
    g_cond_init(&file->done);
    file->thread = g_thread_new("traffic", write_until_closed, file);
    *stream = fopencookie(file, "w", (cookie_io_functions_t){.write = add, .close = close_file});
    return file;
}

int background_file_wait(BackgroundFile *file, Nanos longest)
{
    g_mutex_lock(&file->mutex);
    int64_t until = g_get_monotonic_time() + longest / 1000;
    while (longest && !file->overdue && (file->waiting->len || file->writing)) {
        want_write(file);
        file->overdue = !g_cond_wait_until(&file->done, &file->mutex, until);
    }
    int failure = file->failure;
    g_mutex_unlock(&file->mutex);
    return failure;
}
