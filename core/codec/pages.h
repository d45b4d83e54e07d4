/* Advice to the kernel and the allocator that saves memory, and changes nothing else. Only whole pages are affected. */
#pragma once

#include <stddef.h>

/* For shared memory that holds nothing of use. */
void pages_give_back(void *start, size_t size);
/* Children get zeros here, so that they do not keep the old contents in memory once the parent changes them. */
void pages_keep_from_children(void *start, size_t size);
/* Call it before forking many children. Each would otherwise copy a whole page to use a few free bytes in it. */
void pages_fill_heap_holes(void);
