/* Queues of bytes in shared memory, by which workers hand their traffic to the store. Adding makes no system call and
 * never waits. A spool has one process that adds and one that takes, and either may die at any moment and be replaced.
 * It uses only as much memory as has lately waited in it at once. */
#pragma once

#include "codec/basics.h"

typedef struct Spools Spools;
typedef struct Spool Spool;

/* What the taker has done so far. It is kept in the spool, for whoever takes over. */
typedef struct {
    uint64_t taken;         /* bytes, since the start */
    uint32_t capture, part; /* the capture's number, and how many of its parts are full */
    uint64_t size,
        raw_size; /* of the part that is being filled, and of what it holds. 0 if the next write starts one. */
    uint32_t frames;
    bool after_gap; /* something was taken that no file has */
} SpoolProgress;

/* Each has room for about `capacity` bytes. Processes that are forked later share them. */
Spools *spools_new(size_t count, size_t capacity, GError **error);
void spools_free(Spools *spools);
Spool *spools_get(Spools *spools, size_t index);

/* Adds both pieces, or neither if there is no room. */
bool spool_add(Spool *spool, Bytes head, Bytes rest);
/* For the adder: gives back the memory that has not been needed since the last call. */
void spool_shrink(Spool *spool);

/* The bytes that were added since the start. */
uint64_t spool_added(const Spool *spool);
/* Whether anything found no room. */
bool spool_has_overflowed(const Spool *spool);
SpoolProgress spool_progress(const Spool *spool);
/* Copies bytes that have been added and not yet taken. */
void spool_copy(const Spool *spool, uint64_t from, size_t size, uint8_t *to);
/* All at once, which frees the room of what was taken. */
void spool_set_progress(Spool *spool, SpoolProgress progress);
