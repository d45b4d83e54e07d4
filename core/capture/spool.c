/* The stream of bytes is cut into chunks, and `places` says where each one lies. A new chunk takes the place of the
 * oldest one that is no longer needed, and a fresh place only if there is none. So it is a ring that grows. */
#include "capture/spool.h"

#include "codec/language.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

enum { CHUNK = 8 << 10, LINE = 64 };

typedef struct {
    uint32_t placed, reused; /* chunks since the start; their difference is the number of places in use */
} Chunks;

typedef struct {
    _Alignas(LINE) _Atomic uint64_t added;
    _Atomic Chunks chunks;
    _Atomic bool overflowed;
    _Alignas(LINE) _Atomic uint64_t released; /* `taken`, or less if the taker has just died */
    _Atomic bool current;
    SpoolProgress progress[2];
} Head;

/* What says where to write is not in shared memory, which a faulty plugin could spoil. */
struct Spool {
    Head *head;
    uint32_t *places;
    uint8_t *bytes;
    uint32_t count; /* of places; a power of two */
};

struct Spools {
    void *memory;
    size_t size;
    Spool spools[];
};

Spools *spools_new(size_t count, size_t capacity, GError **error)
{
    uint32_t places = 1u << (g_bit_storage(MAX(capacity / CHUNK, 2)) - 1);
    size_t places_at = count * sizeof(Head),
           bytes_at = ((places_at + count * places * sizeof(uint32_t)) / CHUNK + 1) * CHUNK;
    size_t size = bytes_at + count * places * CHUNK;
    uint8_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        fail(error, "no memory for it: %s", translate_errno(errno));
        return NULL;
    }
    madvise(memory, size, MADV_DONTDUMP);
    Spools *spools = g_malloc(sizeof *spools + count * sizeof(Spool));
    spools->memory = memory;
    spools->size = size;
    for (size_t i = 0; i < count; i++)
        spools->spools[i] = (Spool){(Head *)memory + i, (uint32_t *)(memory + places_at) + i * places,
                                    memory + bytes_at + i * places * CHUNK, places};
    return spools;
}

void spools_free(Spools *spools)
{
    munmap(spools->memory, spools->size);
    g_free(spools);
}

Spool *spools_get(Spools *spools, size_t index)
{
    return &spools->spools[index];
}

static uint8_t *address_of(const Spool *spool, uint64_t offset)
{
    uint32_t mask = spool->count - 1;
    return spool->bytes + (size_t)(spool->places[offset / CHUNK & mask] & mask) * CHUNK + offset % CHUNK;
}

static bool make_room(Spool *spool, uint64_t end)
{
    uint32_t mask = spool->count - 1, needed = (end + CHUNK - 1) / CHUNK;
    Chunks chunks = atomic_load_explicit(&spool->head->chunks, memory_order_relaxed);
    while ((int32_t)(needed - chunks.placed) > 0) {
        bool reuses = chunks.reused != (uint32_t)(spool->head->released / CHUNK);
        uint32_t in_use = chunks.placed - chunks.reused;
        if (!reuses && in_use >= spool->count)
            return false;
        spool->places[chunks.placed++ & mask] = reuses ? spool->places[chunks.reused++ & mask] : in_use;
        atomic_store_explicit(&spool->head->chunks, chunks, memory_order_release);
    }
    return true;
}

static void put(const Spool *spool, uint64_t at, Bytes bytes)
{
    for (size_t done = 0, size; done < bytes.size; done += size) {
        size = MIN(bytes.size - done, CHUNK - (at + done) % CHUNK);
        memcpy(address_of(spool, at + done), bytes.data + done, size);
    }
}

bool spool_add(Spool *spool, Bytes head, Bytes rest)
{
    uint64_t at = atomic_load_explicit(&spool->head->added, memory_order_relaxed), end = at + head.size + rest.size;
    if (!make_room(spool, end)) {
        spool->head->overflowed = true;
        return false;
    }
    put(spool, at, head);
    put(spool, at + head.size, rest);
    atomic_store_explicit(&spool->head->added, end, memory_order_release);
    return true;
}

uint64_t spool_added(const Spool *spool)
{
    return spool->head->added;
}

bool spool_has_overflowed(const Spool *spool)
{
    return spool->head->overflowed;
}

SpoolProgress spool_progress(const Spool *spool)
{
    return spool->head->progress[spool->head->current & 1];
}

void spool_copy(const Spool *spool, uint64_t from, size_t size, uint8_t *to)
{
    for (size_t done = 0, piece; done < size; done += piece) {
        piece = MIN(size - done, CHUNK - (from + done) % CHUNK);
        memcpy(to + done, address_of(spool, from + done), piece);
    }
}

void spool_set_progress(Spool *spool, SpoolProgress progress)
{
    bool next = !spool->head->current;
    spool->head->progress[next] = progress;
    spool->head->current = next;
    spool->head->released = progress.taken;
}
