#include "codec/pages.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* glibc keeps small blocks apart by their exact size. */
enum { LARGE_BLOCK = 64 << 10, LARGEST_SMALL_BLOCK = 1032, SIZE_STEP = 16 };

static void advise(char *start, size_t size, int advice)
{
    size_t page = (size_t)getpagesize(), before = -(uintptr_t)start % page;
    if (size >= before + page)
        madvise(start + before, (size - before) / page * page, advice);
}

void pages_give_back(void *start, size_t size)
{
    advise(start, size, MADV_REMOVE);
}

void pages_keep_from_children(void *start, size_t size)
{
    advise(start, size, MADV_WIPEONFORK);
}

/* The blocks are never freed. */
static void take_blocks_below(uintptr_t end, size_t size)
{
    static void **volatile taken;
    for (void **block; (block = (void **)malloc(size));) {
        *block = (void *)taken;
        taken = block;
        if ((uintptr_t)block >= end)
            return;
    }
}

void pages_fill_heap_holes(void)
{
    malloc_trim(0);
    size_t unused_end = mallinfo2().keepcost;
    if (!unused_end) /* another allocator */
        return;
    uintptr_t end = (uintptr_t)sbrk(0) - unused_end;
    take_blocks_below(end, LARGE_BLOCK);
    for (int size = LARGEST_SMALL_BLOCK; size >= SIZE_STEP; size -= SIZE_STEP)
        take_blocks_below(end, (size_t)size);
}
