#include "record/journal_trim.h"

#include "record/journal_file.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static void free_bytes(int file, uint64_t start, uint64_t size)
{
    if (size)
        fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start, (off_t)size);
}

/* Keeps what the record may lack, wherever it ends. */
static void trim_ring(int file, const JournalHead *head, const RingHead *ring)
{
    uint64_t written = ring->written, from = written;
    for (size_t slot = 0; slot < G_N_ELEMENTS(ring->recorded); slot++)
        if (head->sequence[slot] != NO_SEQUENCE)
            from = MIN(from, ring->recorded[slot]);
    if (written - from >= ring->capacity)
        return;
    uint64_t size = ring->capacity - (written - from), at = written % ring->capacity;
    uint64_t first = MIN(size, ring->capacity - at);
    free_bytes(file, ring->start + at, first);
    free_bytes(file, ring->start, size - first);
}

static void trim(int file, const char *path, uint64_t signature)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, false, NULL);
    const JournalHead *head = mapped ? journal_head_in(mapped, signature) : NULL;
    if (head && !*head->folder) /* killed before it had a record */
        unlink(path);
    for (size_t i = 0; head && i < head->ring_count; i++)
        trim_ring(file, head, &head->rings[i]);
}

/* A journal is locked from before it has a size until its last process ends. */
static bool needs_trimming(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 && status.st_uid == geteuid() && status.st_size &&
           status.st_blocks * S_BLKSIZE >= status.st_size / 2 && flock(file, LOCK_EX | LOCK_NB) == 0;
}

void journal_trim_abandoned(void)
{
    uint64_t signature = journal_signature();
    g_autofree char *prefix = journal_name_prefix();
    g_autoptr(GDir) folder = g_dir_open(JOURNAL_FOLDER, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(JOURNAL_FOLDER, name, NULL);
        int file = g_str_has_prefix(name, prefix) ? open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
        if (file < 0)
            continue;
        if (needs_trimming(file))
            trim(file, path, signature);
        close(file);
    }
}
