#include "record/journal.h"

#include "event/pack.h"
#include "record/facts.h"
#include "record/journal_trim.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* A ring should hold what its worker can write during a few commits. */
    BYTES_FOR_A_RING = 32 << 10,
    BYTES_FOR_A_SATELLITE = 4 << 10,
    BYTES_TO_SHARE = 4 << 20,
    MOST_HALVINGS = 8,
};

/* The supervisor's own view of a ring, as a plugin may write over the shared one. */
typedef struct {
    uint64_t start, capacity, read;
    uint64_t committing; /* `read` when the last commit began */
    GByteArray *partial; /* the start of an event whose end is still to come */
} Ring;

struct Journal {
    int descriptor; /* locked while any process of the run lives */
    char *path, *folder;
    JournalHead *head;
    size_t size;
    int slot; /* of the last commit */
    size_t ring_count;
    Ring rings[];
};

/* Memory that is not reserved now could be missing when safing needs it. */
static bool reserve(Journal *journal, const size_t *satellite_counts, int halvings)
{
    journal->size = sizeof(JournalHead) + journal->ring_count * sizeof(RingHead);
    for (size_t i = 0; i < journal->ring_count; i++) {
        size_t wanted =
            MAX(BYTES_FOR_A_RING + BYTES_FOR_A_SATELLITE * satellite_counts[i], BYTES_TO_SHARE / journal->ring_count);
        journal->rings[i].start = journal->size;
        journal->size += journal->rings[i].capacity = wanted >> halvings;
    }
    errno = posix_fallocate(journal->descriptor, 0, (off_t)journal->size);
    return errno == 0;
}

static bool map(Journal *journal, const size_t *satellite_counts)
{
    for (int halvings = 0; !reserve(journal, satellite_counts, halvings); halvings++)
        if (halvings == MOST_HALVINGS)
            return false;
    void *memory = mmap(NULL, journal->size, PROT_READ | PROT_WRITE, MAP_SHARED, journal->descriptor, 0);
    if (memory == MAP_FAILED)
        return false;
    JournalHead *head = journal->head = memory;
    head->signature = journal_signature();
    head->sequence[0] = head->sequence[1] = head->emptied_at = NO_SEQUENCE;
    head->size = journal->size;
    head->ring_count = journal->ring_count;
    for (size_t i = 0; i < journal->ring_count; i++) {
        head->rings[i].start = journal->rings[i].start;
        head->rings[i].capacity = journal->rings[i].capacity;
    }
    return true;
}

Journal *journal_new(const size_t *satellite_counts, size_t ring_count, GError **error)
{
    signal(SIGXFSZ, SIG_IGN);
    journal_trim_abandoned();
    Journal *journal = g_malloc0(sizeof *journal + ring_count * sizeof(Ring));
    journal->ring_count = ring_count;
    for (size_t i = 0; i < ring_count; i++)
        journal->rings[i].partial = g_byte_array_new();
    journal->path = journal_path("XXXXXX");
    journal->descriptor = g_mkstemp_full(journal->path, O_RDWR | O_CLOEXEC, 0600);
    if (journal->descriptor >= 0 && flock(journal->descriptor, LOCK_EX) == 0 && map(journal, satellite_counts))
        return journal;
    fail(error, "cannot make the run's journal in %s: %s", JOURNAL_FOLDER, translate_errno(errno));
    journal_free(journal, true);
    return NULL;
}

void journal_carry(Journal *journal, const GPtrArray *events, bool lacks_commands)
{
    JournalHead *head = journal->head;
    g_autoptr(GByteArray) packed = g_byte_array_new();
    for (guint i = 0; i < events->len; i++)
        event_pack(packed, events->pdata[i]);
    head->carried_start = atomic_fetch_add(&head->size, packed->len);
    if (pwrite(journal->descriptor, packed->data, packed->len, (off_t)head->carried_start) == (ssize_t)packed->len)
        head->carried_size = packed->len;
    head->lacks_commands = lacks_commands || head->carried_size != packed->len;
}

bool journal_install(Journal *journal, const char *run_id, const char *folder, int64_t sequence, GError **error)
{
    g_autofree char *path = journal_path(run_id), *whole = g_canonicalize_filename(folder, NULL);
    g_autofree char *saved = g_build_filename(whole, SAVED_JOURNAL, NULL);
    g_strlcpy(journal->head->folder, whole, sizeof journal->head->folder);
    journal->head->sequence[journal->slot] = sequence;
    if (rename(journal->path, path) != 0)
        return fail(error, "cannot make the journal %s: %s", path, translate_errno(errno));
    unlink(saved);
    g_free(journal->path);
    journal->path = g_steal_pointer(&path);
    journal->folder = g_steal_pointer(&whole);
    return true;
}

void journal_save(const Journal *journal)
{
    g_autoptr(GMappedFile) whole = g_mapped_file_new_from_fd(journal->descriptor, false, NULL);
    g_autofree char *saved = journal->folder ? g_build_filename(journal->folder, SAVED_JOURNAL, NULL) : NULL;
    if (!saved || (whole && g_file_set_contents_full(
                                saved, g_mapped_file_get_contents(whole), (gssize)g_mapped_file_get_length(whole),
                                G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0666, NULL)))
        unlink(journal->path);
}

void journal_free(Journal *journal, bool all_recorded)
{
    if (journal->head && (!all_recorded || journal->head->lacks_commands))
        journal_save(journal);
    else if (journal->descriptor >= 0)
        unlink(journal->path);
    if (journal->head)
        munmap(journal->head, journal->size);
    if (journal->descriptor >= 0)
        close(journal->descriptor);
    for (size_t i = 0; i < journal->ring_count; i++)
        g_byte_array_unref(journal->rings[i].partial);
    g_free(journal->path);
    g_free(journal->folder);
    g_free(journal);
}

JournalHead *journal_head(const Journal *journal)
{
    return journal->head;
}

int journal_descriptor(const Journal *journal)
{
    return journal->descriptor;
}

bool journal_read(Journal *journal, size_t ring, EventSink sink)
{
    Ring *own = &journal->rings[ring];
    uint64_t written = journal->head->rings[ring].written;
    if (written == own->read)
        return true;
    if (written - own->read > own->capacity)
        return false;
    ring_copy_out(own->partial, (const uint8_t *)journal->head + own->start, own->capacity, own->read, written);
    own->read = written;
    return event_unpack_all(own->partial, sink);
}

bool journal_reset(Journal *journal, size_t ring)
{
    Ring *own = &journal->rings[ring];
    RingHead *shared = &journal->head->rings[ring];
    bool lacks_safing = shared->lacks_safing;
    if (lacks_safing)
        journal->head->lacks_commands = true;
    own->read -= own->partial->len;
    g_byte_array_set_size(own->partial, 0);
    /* Once `claimed` has gone back, it no longer shows that unrecorded events were written over. */
    for (size_t slot = 0; slot < G_N_ELEMENTS(shared->recorded); slot++)
        if (shared->recorded[slot] != own->read && shared->claimed - shared->recorded[slot] > own->capacity)
            journal->head->sequence[slot] = NO_SEQUENCE;
    shared->claimed = shared->written = own->read;
    own->committing = MIN(own->committing, own->read);
    shared->released = MIN(shared->released, own->committing);
    shared->lacks_safing = false;
    shared->start = own->start;
    shared->capacity = own->capacity;
    return !lacks_safing;
}

void journal_begin_commit(Journal *journal, int64_t sequence)
{
    int next = !journal->slot;
    for (size_t i = 0; i < journal->ring_count; i++) {
        Ring *own = &journal->rings[i];
        own->committing = own->read;
        atomic_store_explicit(&journal->head->rings[i].recorded[next], own->read - own->partial->len,
                              memory_order_relaxed);
    }
    journal->head->sequence[next] = sequence;
}

void journal_end_commit(Journal *journal, bool committed)
{
    journal->slot ^= committed;
    journal->head->sequence[!journal->slot] = NO_SEQUENCE;
    for (size_t i = 0; i < journal->ring_count; i++)
        atomic_store_explicit(&journal->head->rings[i].released, journal->rings[i].committing, memory_order_release);
}
