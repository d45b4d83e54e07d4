/* The stream of bytes is cut into chunks, and `places` says where each one lies. A new chunk takes the lowest free
 * place, so the higher ones need memory only while much waits. */
#include "capture/spool.h"

#include "codec/language.h"
#include "codec/pages.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

enum { CHUNK = 8 << 10, LINE = 64 };

typedef struct {
    _Alignas(LINE) _Atomic uint64_t added;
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

    /* The adder's own. Its successor works them out again. */
    bool *in_use;              /* by place; NULL until this process adds */
    uint64_t freed, placed;    /* chunks since the start */
    uint32_t lowest_free;      /* no place below it is free */
    uint32_t touched, of_late; /* places that have memory, and that have been used since the last spool_shrink */
};

struct Spools {
    void *memory;
    size_t size, count;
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
    spools->count = count;
    for (size_t i = 0; i < count; i++)
        spools->spools[i] = (Spool){(Head *)memory + i, (uint32_t *)(memory + places_at) + i * places,
                                    memory + bytes_at + i * places * CHUNK, .count = places};
    return spools;
}

void spools_free(Spools *spools)
{
    for (size_t i = 0; i < spools->count; i++)
        g_free(spools->spools[i].in_use);
    munmap(spools->memory, spools->size);
    g_free(spools);
}

Spool *spools_get(Spools *spools, size_t index)
{
    return &spools->spools[index];
}

static uint32_t place_of(const Spool *spool, uint64_t chunk)
{
    uint32_t mask = spool->count - 1;
    return spool->places[chunk & mask] & mask;
}

static uint8_t *address_of(const Spool *spool, uint64_t offset)
{
    return spool->bytes + (size_t)place_of(spool, offset / CHUNK) * CHUNK + offset % CHUNK;
}

static void use_place(Spool *spool, uint32_t place)
{
    spool->in_use[place] = true;
    spool->of_late = MAX(spool->of_late, place + 1);
    spool->touched = MAX(spool->touched, place + 1);
}

static void begin_adding(Spool *spool)
{
    spool->in_use = g_new0(bool, spool->count);
    spool->placed = (spool->head->added + CHUNK - 1) / CHUNK;
    spool->freed = spool->placed - MIN(spool->placed - spool->head->released / CHUNK, spool->count);
    for (uint64_t chunk = spool->freed; chunk != spool->placed; chunk++)
        use_place(spool, place_of(spool, chunk));
}

static void free_taken_places(Spool *spool)
{
    for (uint64_t end = MIN(spool->head->released / CHUNK, spool->placed); spool->freed < end; spool->freed++) {
        uint32_t place = place_of(spool, spool->freed);
        spool->in_use[place] = false;
        spool->lowest_free = MIN(spool->lowest_free, place);
    }
}

static bool make_room(Spool *spool, uint64_t end)
{
    if (!spool->in_use)
        begin_adding(spool);
    while (spool->placed * CHUNK < end) {
        free_taken_places(spool);
        while (spool->lowest_free < spool->count && spool->in_use[spool->lowest_free])
            spool->lowest_free++;
        if (spool->lowest_free == spool->count)
            return false;
        use_place(spool, spool->lowest_free);
        spool->places[spool->placed++ & (spool->count - 1)] = spool->lowest_free;
    }
    return true;
}

void spool_shrink(Spool *spool)
{
    if (!spool->in_use)
        return;
    uint32_t kept = spool->of_late + spool->of_late / 4 + 1;
    if (kept < spool->touched) {
        pages_give_back(spool->bytes + (size_t)kept * CHUNK, (size_t)(spool->touched - kept) * CHUNK);
        spool->touched = kept;
    }
    free_taken_places(spool);
    while (spool->of_late && !spool->in_use[spool->of_late - 1])
        spool->of_late--;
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
