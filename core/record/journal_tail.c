#include "record/journal_tail.h"

#include "event/pack.h"
#include "record/journal_file.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOOK_EVERY_MICROSECONDS = 5000, LOOKS_BEFORE_A_KILL = 1000, MOST_LOOKS = 2000 };

typedef struct {
    const RunFacts *run;
    GPtrArray *events;
    bool sound;
} Reading;

/* -1 if there is none. Anyone may make a file of that name. */
static int open_journal(const RunFacts *run)
{
    g_autofree char *path = journal_path(run->id);
    int file = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    if (file < 0 || (fstat(file, &status) == 0 && status.st_uid == geteuid()))
        return file;
    close(file);
    return -1;
}

/* The one in shared memory, or else the one that was saved in the folder. */
static int open_either(const char *folder, const RunFacts *run, int access)
{
    g_autofree char *saved = g_build_filename(folder, SAVED_JOURNAL, NULL);
    int file = open_journal(run);
    return file < 0 ? open(saved, access | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : file;
}

static void keep(void *context, const Event *event)
{
    Reading *reading = context;
    reading->sound &= event->satellite >= 0 && (size_t)event->satellite < reading->run->satellite_count;
    if (reading->sound && (event_is_recorded(event->kind) || event->kind == EVENT_LEFT_OUT))
        g_ptr_array_add(reading->events, event_copy(event));
}

static bool lies_in(Bytes file, uint64_t start, uint64_t size)
{
    return start <= file.size && size <= file.size - start;
}

/* False if events are missing that may tell of a command. */
static bool read_ring(Bytes file, const RingHead *ring, int slot, Reading reading)
{
    bool lacks_safing = ring->lacks_safing;
    uint64_t rest_size = ring->rest_size, rest_start = ring->rest_start;
    uint64_t recorded = ring->recorded[slot], written = ring->written;
    if (!ring->capacity || !lies_in(file, ring->start, ring->capacity) || written - recorded > ring->capacity ||
        ring->claimed - recorded > ring->capacity)
        return false;
    g_autoptr(GByteArray) stream = g_byte_array_new();
    ring_copy_out(stream, file.data + ring->start, ring->capacity, recorded, written);
    bool has_rest = lies_in(file, rest_start, rest_size);
    if (has_rest)
        g_byte_array_append(stream, file.data + rest_start, rest_size);
    return event_unpack_all(stream, (EventSink){keep, &reading}) && reading.sound && has_rest && !lacks_safing;
}

static bool read_carried(Bytes file, const JournalHead *head, Reading reading)
{
    uint64_t start = head->carried_start, size = head->carried_size;
    g_autoptr(GByteArray) stream = g_byte_array_new();
    return lies_in(file, start, size) &&
           event_unpack_all(g_byte_array_append(stream, file.data + start, size), (EventSink){keep, &reading}) &&
           reading.sound;
}

static bool read_rings(GMappedFile *mapped, int64_t sequence, Reading reading)
{
    const JournalHead *head = journal_head_in(mapped, journal_signature());
    if (!head)
        return false;
    Bytes file = {(const uint8_t *)head, g_mapped_file_get_length(mapped)};
    if (head->emptied_at == sequence)
        return true;
    int slot = head->sequence[1] == sequence;
    if (head->sequence[slot] != sequence)
        return false;
    bool whole = read_carried(file, head, reading) && !head->lacks_commands;
    for (size_t i = 0; i < head->ring_count; i++)
        whole &= read_ring(file, &head->rings[i], slot, reading);
    return whole;
}

TailState journal_tail_read(const char *folder, const RunFacts *run, int64_t sequence, GPtrArray *events)
{
    int file = open_either(folder, run, O_RDONLY);
    if (file < 0)
        return TAIL_NO_JOURNAL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, false, NULL);
    close(file);
    return mapped && read_rings(mapped, sequence, (Reading){run, events, true}) ? TAIL_WHOLE : TAIL_INCOMPLETE;
}

void journal_tail_retire(const char *folder, const RunFacts *run, int64_t sequence)
{
    int file = open_either(folder, run, O_WRONLY);
    if (file < 0)
        return;
    G_GNUC_UNUSED ssize_t size = pwrite(file, &sequence, sizeof sequence, offsetof(JournalHead, emptied_at));
    close(file);
}

static bool find_worker(int file, const char *name, struct flock *lock)
{
    *lock = journal_lock_for(name);
    return fcntl(file, F_GETLK, lock) == 0 && lock->l_type != F_UNLCK;
}

bool journal_has_worker(const RunFacts *run, const char *name)
{
    int file = open_journal(run);
    if (file < 0)
        return false;
    bool found = find_worker(file, name, &(struct flock){0});
    close(file);
    return found;
}

bool journal_take_over(const RunFacts *run, GError **error)
{
    int file = open_journal(run);
    if (file < 0)
        return true;
    bool told = pwrite(file, &(bool){true}, sizeof(bool), offsetof(JournalHead, taken_over)) > 0;
    struct flock worker;
    int looks = 0;
    for (; looks < MOST_LOOKS && find_worker(file, NULL, &worker); looks++) {
        if ((!told || looks >= LOOKS_BEFORE_A_KILL) && worker.l_pid > 0)
            kill(worker.l_pid, SIGKILL);
        g_usleep(LOOK_EVERY_MICROSECONDS);
    }
    close(file);
    return looks < MOST_LOOKS || fail(error, "the run's worker, process %d, does not end", worker.l_pid);
}
