/* The layout of a journal; journal.h says what it is for. The rings' heads follow the file's head, then their bytes. */
#pragma once

#include "codec/basics.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>

#define JOURNAL_FOLDER "/dev/shm"
/* In a run's folder: the copy that the run's last process saved, if the record lacks some of it. */
#define SAVED_JOURNAL "run.journal"

enum { CACHE_LINE = 64, NO_SEQUENCE = -1 };

/* Offsets count the bytes of one worker's stream of events, and never wrap. */
typedef struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t claimed; /* the worker may have stored bytes up to here */
    _Atomic uint64_t written;                      /* and has up to here */
    _Atomic bool lacks_safing;                     /* a cleanup command has left, and its intent did not fit */
    _Atomic uint64_t rest_start, rest_size; /* in the file: what did not fit, from a worker that was left alone */

    _Alignas(CACHE_LINE) _Atomic uint64_t released; /* the worker may write over all before this */
    _Atomic uint64_t recorded[2];                   /* the record has all before this, if it ends at `sequence` */
    uint64_t start, capacity;                       /* in the file */
} RingHead;

typedef struct {
    uint64_t signature;
    /* During a commit the record may end at either. Otherwise one is NO_SEQUENCE. */
    _Atomic int64_t sequence[2];
    _Atomic int64_t emptied_at; /* a record that ends here has all of the journal; or NO_SEQUENCE */
    _Atomic uint64_t size;
    _Atomic int32_t workers;              /* that are alive */
    _Atomic int32_t stops_all;            /* 1 more than the index of the satellite that stopped all, or 0 */
    _Atomic bool taken_over;              /* a resume wants the workers to end */
    _Atomic bool lacks_commands;          /* for good */
    uint64_t carried_start, carried_size; /* in the file: events of earlier sittings that the record could not take */
    char folder[PATH_MAX];                /* the run's */
    uint64_t ring_count;
    RingHead rings[];
} JournalHead;

/* The start of the names of this user's journals. */
char *journal_name_prefix(void);
char *journal_path(const char *run_id);
/* The lock by which a worker marks what it has. With NULL, one that meets all of them. */
struct flock journal_lock_for(const char *name);
/* Differs between builds that cannot read each other's journals. */
uint64_t journal_signature(void);
/* NULL unless the file starts with all the heads of a journal that has this signature. */
const JournalHead *journal_head_in(GMappedFile *file, uint64_t signature);
/* Appends the stream's bytes from one offset to another. They must fit the ring, whose memory is `bytes`. */
void ring_copy_out(GByteArray *out, const uint8_t *bytes, uint64_t capacity, uint64_t from, uint64_t to);
