/* Each write adds one zstd frame of whole records to a part, so one context serves all spools, and a part can be read
 * while it grows. A spool is released only after the write, so whoever takes over from a store that died loses nothing
 * and repeats nothing.
 *
 * The supervisor forks while the thread runs. So the thread takes none of GLib's own locks: it uses no GError, list
 * or hash table. */
#include "capture/store.h"

#include "capture/capture_private.h"
#include "capture/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zstd.h>

enum {
    LOOK_EVERY_MICROSECONDS = 20000,
    QUIET_LOOK_MICROSECONDS = 80000, /* once no frame has filled for a second */
    LONGEST_WAIT_MICROSECONDS = 1000000,
    BYTES_WORTH_A_FRAME = 32 << 10,
    MOST_IN_A_FRAME = 128 << 10,
    /* While this much waits, compressing would take the processor that the worker needs. */
    BYTES_TO_HURRY = 512 << 10,
    USUAL_LEVEL = 1,
    HURRIED_LEVEL = -3,
    MOST_AT_THE_START = sizeof(FileHead) + GAP_RECORD_SIZE,
    /* Finding a time takes as long as reading one part. */
    MOST_IN_A_PART = 4 << 20,
    MOST_FRAMES_IN_A_PART = 2000,
    /* A tenth of the disk, within these bounds, is left for the record and the reports. */
    LEAST_RESERVE = 16 << 20,
    MOST_RESERVE = 1 << 30,
};
G_STATIC_ASSERT((size_t)MOST_RECORD <= MOST_IN_A_FRAME);

typedef struct {
    Spool *spool;
    char *stem;
    int64_t emptied_at;
} Source;

/* A part that is full. */
typedef struct {
    char *path;
    uint64_t size;
    Nanos changed;
} OldPart;

struct TrafficStore {
    TrafficPolicy policy;
    GArray *sources;
    GArray *old_parts; /* the oldest first */
    guint deleted_count;
    uint64_t total;
    int64_t spare;     /* bytes on the disk beyond the reserve */
    int64_t looked_at; /* for that */
    int64_t filled_at; /* when a spool last had enough for a frame */
    ZSTD_CCtx *context;
    _Atomic bool deleted;
    _Atomic int failure;

    pthread_t thread;
    bool started;
    GMutex mutex; /* for the four that follow */
    GCond wanted, done;
    uint64_t wishes, wishes_met;
    bool ending;

    uint8_t raw[MOST_AT_THE_START + MOST_IN_A_FRAME];
    uint8_t packed[ZSTD_COMPRESSBOUND(MOST_AT_THE_START + MOST_IN_A_FRAME)];
};

TrafficStore *traffic_store_new(TrafficPolicy policy)
{
    TrafficStore *store = g_new0(TrafficStore, 1);
    store->policy = policy;
    store->filled_at = g_get_monotonic_time();
    store->sources = g_array_new(FALSE, FALSE, sizeof(Source));
    store->old_parts = g_array_new(FALSE, FALSE, sizeof(OldPart));
    store->context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(store->context, ZSTD_c_checksumFlag, 1);
    g_mutex_init(&store->mutex);
    g_cond_init(&store->wanted);
    g_cond_init(&store->done);
    return store;
}

void traffic_store_add(TrafficStore *store, Spool *spool, const char *stem)
{
    Source source = {spool, g_strdup(stem), 0};
    g_array_append_val(store->sources, source);
}

static int compare_ages(gconstpointer left, gconstpointer right)
{
    const OldPart *a = left, *b = right;
    return (a->changed > b->changed) - (a->changed < b->changed);
}

static void adopt_parts(G_GNUC_UNUSED void *name, void *array, void *context)
{
    TrafficStore *store = context;
    const GArray *parts = array;
    for (guint i = 0; i < parts->len; i++) {
        const char *path = g_array_index(parts, CapturePart, i).path;
        struct stat status;
        if (stat(path, &status) != 0)
            continue;
        OldPart part = {g_strdup(path), status.st_size,
                        status.st_mtim.tv_sec * NANOS_PER_SECOND + status.st_mtim.tv_nsec};
        g_array_append_val(store->old_parts, part);
        store->total += part.size;
    }
}

void traffic_store_adopt(TrafficStore *store)
{
    g_autoptr(GHashTable) captures = capture_parts_list(store->policy.folder);
    g_hash_table_foreach(captures, adopt_parts, store);
    g_array_sort(store->old_parts, compare_ages);
}

static bool delete_oldest(TrafficStore *store)
{
    if (!store->policy.limit || store->deleted_count == store->old_parts->len)
        return false;
    OldPart *part = &g_array_index(store->old_parts, OldPart, store->deleted_count++);
    if (unlink(part->path) == 0)
        store->spare += (int64_t)part->size;
    store->total -= part->size;
    store->deleted = true;
    g_clear_pointer(&part->path, g_free);
    if (store->deleted_count > store->old_parts->len / 2) {
        g_array_remove_range(store->old_parts, 0, store->deleted_count);
        store->deleted_count = 0;
    }
    return true;
}

/* False if the disk has none. */
static bool make_room(TrafficStore *store, size_t size)
{
    while ((store->total + size > store->policy.limit || store->spare < (int64_t)size) && delete_oldest(store)) {
    }
    return store->spare >= (int64_t)size;
}

/* The record and other programs take room too, which old traffic must give up. */
static void look_at_disk(TrafficStore *store, int64_t now)
{
    if (store->looked_at && now - store->looked_at < LONGEST_WAIT_MICROSECONDS / 4)
        return;
    store->looked_at = now;
    struct statvfs disk;
    bool known = statvfs(store->policy.folder, &disk) == 0 && disk.f_blocks;
    store->spare = !known ? INT64_MAX / 2
                          : (int64_t)(disk.f_bavail * disk.f_frsize) -
                                (int64_t)CLAMP(disk.f_blocks / 10 * disk.f_frsize, LEAST_RESERVE, MOST_RESERVE);
    make_room(store, 0);
}

static bool path_of(const TrafficStore *store, const Source *source, const SpoolProgress *progress, char *path)
{
    return capture_part_path(path, PATH_MAX, store->policy.folder, source->stem, progress->capture, progress->part + 1);
}

static void close_part(TrafficStore *store, const Source *source, SpoolProgress *progress)
{
    char path[PATH_MAX];
    if (!progress->size || !path_of(store, source, progress, path))
        return;
    OldPart part = {g_strdup(path), progress->size, 0};
    g_array_append_val(store->old_parts, part);
    progress->part++;
    progress->size = progress->raw_size = progress->frames = 0;
}

/* Returns an errno, or 0. After a failure the file is as it was. */
static int append(const char *path, uint64_t at, Bytes bytes)
{
    int file = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | (at ? 0 : O_CREAT | O_TRUNC), 0666);
    if (file < 0)
        return errno;
    int failure = 0;
    for (size_t done = 0; !failure && done < bytes.size;) {
        ssize_t size = pwrite(file, bytes.data + done, bytes.size - done, (off_t)(at + done));
        failure = size < 0 && errno != EINTR ? errno : 0;
        done += MAX(size, 0);
    }
    if (failure && (!at || ftruncate(file, (off_t)at) != 0))
        unlink(path);
    close(file);
    return failure;
}

/* Open parts cannot be deleted, so together they get only a share of the bound. */
static bool is_full(const TrafficStore *store, const SpoolProgress *progress)
{
    return progress->raw_size >= MOST_IN_A_PART || progress->frames >= MOST_FRAMES_IN_A_PART ||
           (store->policy.limit && progress->size >= store->policy.limit / 8 / store->sources->len);
}

/* The records are in `raw`, after room for what may have to go before them. */
static void write_frame(TrafficStore *store, const Source *source, SpoolProgress *progress, size_t size)
{
    uint8_t *records = store->raw + MOST_AT_THE_START, *start = records;
    if (progress->after_gap) {
        RecordHead first;
        memcpy(&first, records, sizeof first);
        put_gap_record(start -= GAP_RECORD_SIZE, first.seconds * NANOS_PER_SECOND + first.nanos);
    }
    if (!progress->size)
        memcpy(start -= sizeof(FileHead), &CAPTURE_FILE_HEAD, sizeof(FileHead));
    size_t packed = ZSTD_compress2(store->context, store->packed, sizeof store->packed, start, records + size - start);
    char path[PATH_MAX];
    int failure = ZSTD_isError(packed)                      ? ENOMEM
                  : !path_of(store, source, progress, path) ? ENAMETOOLONG
                  : !make_room(store, packed)               ? ENOSPC
                                              : append(path, progress->size, (Bytes){store->packed, packed});
    progress->after_gap = failure;
    if (failure) {
        store->failure = store->failure ? store->failure : failure;
    } else {
        store->total += packed;
        store->spare -= (int64_t)packed;
        progress->size += packed;
        progress->raw_size += size;
        progress->frames++;
    }
    if (failure || is_full(store, progress))
        close_part(store, source, progress);
}

/* How many of these bytes are whole records of one capture. */
static size_t whole_records(const uint8_t *bytes, size_t size)
{
    size_t at = 0;
    for (RecordHead head; size - at >= sizeof head; at += sizeof head + head.size) {
        memcpy(&head, bytes + at, sizeof head);
        if (!head.size || head.size > size - at - sizeof head)
            break;
    }
    return at;
}

static void take_frame(TrafficStore *store, const Source *source, SpoolProgress *progress, uint64_t end)
{
    uint8_t *records = store->raw + MOST_AT_THE_START;
    size_t copied = MIN(end - progress->taken, MOST_IN_A_FRAME);
    spool_copy(source->spool, progress->taken, copied, records);
    size_t size = whole_records(records, copied);
    RecordHead first;
    memcpy(&first, records, sizeof first);
    if (size) {
        write_frame(store, source, progress, size);
        progress->taken += size;
    } else if (copied >= sizeof first && !first.size && first.whole_size && first.whole_size >= progress->capture) {
        if (first.whole_size > progress->capture) {
            close_part(store, source, progress);
            *progress = (SpoolProgress){progress->taken, .capture = first.whole_size};
        }
        progress->taken += sizeof first;
    } else { /* a plugin has written over it */
        store->failure = store->failure ? store->failure : EBADMSG;
        progress->after_gap = true;
        progress->taken = end;
    }
    spool_set_progress(source->spool, *progress);
}

/* A frame compresses better the more it holds, so unless `all` is wanted, a little may wait a while. */
static void take_round(TrafficStore *store, bool all)
{
    int64_t now = g_get_monotonic_time();
    look_at_disk(store, now);
    for (guint i = 0; i < store->sources->len; i++) {
        Source *source = &g_array_index(store->sources, Source, i);
        SpoolProgress progress = spool_progress(source->spool);
        uint64_t end = spool_added(source->spool);
        bool overdue = all || now - source->emptied_at >= LONGEST_WAIT_MICROSECONDS;
        if (end - progress.taken >= BYTES_WORTH_A_FRAME)
            store->filled_at = now;
        if (progress.taken < end)
            ZSTD_CCtx_setParameter(store->context, ZSTD_c_compressionLevel,
                                   end - progress.taken >= BYTES_TO_HURRY ? HURRIED_LEVEL : USUAL_LEVEL);
        while (progress.taken < end && (overdue || end - progress.taken >= BYTES_WORTH_A_FRAME))
            take_frame(store, source, &progress, end);
        if (progress.taken >= end)
            source->emptied_at = now;
    }
}

static void *take_until_the_end(void *context)
{
    TrafficStore *store = context;
    /* It gets its share of the processor, but does not push a worker off when it wakes. */
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
    g_mutex_lock(&store->mutex);
    while (!store->ending) {
        uint64_t wishes = store->wishes;
        bool all = wishes != store->wishes_met;
        g_mutex_unlock(&store->mutex);
        take_round(store, all);
        g_mutex_lock(&store->mutex);
        store->wishes_met = wishes;
        g_cond_signal(&store->done);
        int64_t now = g_get_monotonic_time();
        bool is_quiet = now - store->filled_at > LONGEST_WAIT_MICROSECONDS;
        if (store->wishes == wishes && !store->ending)
            g_cond_wait_until(&store->wanted, &store->mutex,
                              now + (is_quiet ? QUIET_LOOK_MICROSECONDS : LOOK_EVERY_MICROSECONDS));
    }
    g_mutex_unlock(&store->mutex);
    return NULL;
}

/* A store that died may have left a piece of a frame. */
static void take_over_parts(TrafficStore *store)
{
    for (guint i = 0; i < store->sources->len; i++) {
        const Source *source = &g_array_index(store->sources, Source, i);
        SpoolProgress progress = spool_progress(source->spool);
        char path[PATH_MAX];
        if (progress.size && path_of(store, source, &progress, path) && truncate(path, (off_t)progress.size) == 0)
            store->total += progress.size;
    }
}

static void *run_thread(void *store)
{
    take_over_parts(store);
    return take_until_the_end(store);
}

void traffic_store_start(TrafficStore *store)
{
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    int failure = pthread_create(&store->thread, NULL, run_thread, store);
    store->started = !failure;
    if (failure)
        store->failure = failure;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void traffic_store_catch_up(TrafficStore *store, Nanos longest)
{
    int64_t until = g_get_monotonic_time() + longest / 1000;
    g_mutex_lock(&store->mutex);
    /* A disk that has let one wait run out is not waited for again. */
    bool is_stuck = store->wishes != store->wishes_met;
    store->wishes++;
    g_cond_signal(&store->wanted);
    while (store->started && !is_stuck && store->wishes != store->wishes_met &&
           g_cond_wait_until(&store->done, &store->mutex, until)) {
    }
    g_mutex_unlock(&store->mutex);
}

static void end_thread(TrafficStore *store)
{
    g_mutex_lock(&store->mutex);
    store->ending = true;
    g_cond_signal(&store->wanted);
    g_mutex_unlock(&store->mutex);
    pthread_join(store->thread, NULL);
    store->started = false;
}

void traffic_store_finish(TrafficStore *store)
{
    (store->started ? end_thread : take_over_parts)(store);
    take_round(store, true);
}

void traffic_store_free(TrafficStore *store)
{
    if (store->started)
        end_thread(store);
    for (guint i = 0; i < store->sources->len; i++)
        g_free(g_array_index(store->sources, Source, i).stem);
    for (guint i = 0; i < store->old_parts->len; i++)
        g_free(g_array_index(store->old_parts, OldPart, i).path);
    g_array_unref(store->sources);
    g_array_unref(store->old_parts);
    ZSTD_freeCCtx(store->context);
    g_cond_clear(&store->wanted);
    g_cond_clear(&store->done);
    g_mutex_clear(&store->mutex);
    g_free(store);
}

TrafficState traffic_store_state(TrafficStore *store)
{
    TrafficState state = {.deleted = store->deleted, .failure = store->failure};
    for (guint i = 0; i < store->sources->len; i++)
        state.overflowed |= spool_has_overflowed(g_array_index(store->sources, Source, i).spool);
    return state;
}
