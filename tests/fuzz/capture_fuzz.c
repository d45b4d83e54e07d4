/* The capture reader, with its compression, frames, fragments, streams and packets. */
#include "capture/capture.h"

#include <sys/mman.h>
#include <unistd.h>

/* A few compressed bytes can stand for very many. */
enum { MOST_BYTES = 16 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("capture", 0);
    ssize_t written = write(file, data, size);
    g_assert(written == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autoptr(CaptureReader) reader = capture_open(path, NULL);
    g_autoptr(GByteArray) all = g_byte_array_new();
    for (CaptureItem item; reader && all->len < MOST_BYTES && capture_next(reader, &item, NULL);)
        g_byte_array_append(all, item.data.data, item.data.size);
    bool compressed = size >= 4 && memcmp(data, "\x28\xB5\x2F\xFD", 4) == 0;
    g_assert(compressed || all->len <= size);
    g_autoptr(CaptureReader) again = capture_open(path, NULL);
    for (CapturedPacket packet; again && all->len < MOST_BYTES && capture_next_packet(again, &packet, NULL);) {
        g_assert(packet.time >= 0 && packet.time <= packet.written);
        g_byte_array_append(all, packet.data.data, packet.data.size);
    }
    close(file);
    return 0;
}
