#include "host/trial.h"

#include <malloc.h>
#include <sys/mman.h>

enum { CYCLES = 40, SMALLEST_BLOCK = 16 };

bool trial_without_leaks(Trial *trial, bool (*cycle)(Trial *trial, GError **error), GError **error)
{
    /* Caches fill in the first rounds. A leak goes on. */
    size_t growth = 0;
    for (int round = 0; round < 4; round++) {
        struct mallinfo2 before = mallinfo2();
        for (int i = 0; i < CYCLES; i++)
            if (!cycle(trial, error))
                return false;
        struct mallinfo2 after = mallinfo2();
        growth = after.uordblks + after.hblkhd - MIN(before.uordblks + before.hblkhd, after.uordblks + after.hblkhd);
        if (growth < CYCLES * SMALLEST_BLOCK)
            return true;
    }
    return fail(error, "about %zu bytes leak from each open to its close", growth / CYCLES);
}

Bytes trial_fenced(Bytes bytes)
{
    static uint8_t *fence;
    if (!fence) {
        uint8_t *start = mmap(NULL, 2 * TRIAL_MOST_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        fence = start + TRIAL_MOST_BYTES;
        if (start == MAP_FAILED || mprotect(fence, TRIAL_MOST_BYTES, PROT_NONE) != 0)
            g_error("no memory for a test");
    }
    size_t size = MIN(bytes.size, TRIAL_MOST_BYTES);
    return (Bytes){size ? memcpy(fence - size, bytes.data, size) : fence, size};
}

void trial_fill_randomly(Trial *trial, GByteArray *bytes, size_t size)
{
    g_byte_array_set_size(bytes, size);
    for (size_t i = 0; i < size; i++)
        bytes->data[i] = g_rand_int(trial->random);
}

bool trial_refused_properly(const GError *refusal, GError **error)
{
    return !refusal || refusal->code != PLUGIN_MISBEHAVED || fail(error, "%s", refusal->message);
}
