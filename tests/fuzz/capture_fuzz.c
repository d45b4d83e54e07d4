/* The capture reader, with its frames, fragments and streams. */
#include "capture/capture.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("capture", 0);
    ssize_t written = write(file, data, size);
    g_assert(written == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autoptr(CaptureReader) reader = capture_open(path, NULL);
    g_autoptr(GByteArray) all = g_byte_array_new();
    for (CaptureItem item; reader && capture_next(reader, &item, NULL);)
        g_byte_array_append(all, item.data.data, item.data.size);
    g_assert(all->len <= size);
    close(file);
    return 0;
}
