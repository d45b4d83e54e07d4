/* A hash table from 64-bit keys to blocks of memory that it owns. All zeros is an empty one. */
#ifndef SATRUN_MAP_H
#define SATRUN_MAP_H

#include <stdint.h>
#include <stdlib.h>

typedef struct {
    uint64_t key;
    void *block; /* NULL in a free slot */
} SatrunSlot;

typedef struct {
    SatrunSlot *slots;
    size_t capacity, count;
} SatrunMap;

static inline SatrunSlot *satrun_map_slot(const SatrunMap *map, uint64_t key)
{
    size_t at = (size_t)((key ^ key >> 29) * UINT64_C(0x9E3779B97F4A7C15) >> 32);
    for (;; at++) {
        SatrunSlot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->block || slot->key == key)
            return slot;
    }
}

static inline void *satrun_map_find(const SatrunMap *map, uint64_t key)
{
    return map->capacity ? satrun_map_slot(map, key)->block : NULL;
}

/* Adds a key that is not there yet, and returns its block of zeros, which never moves. NULL without memory. */
static inline void *satrun_map_add(SatrunMap *map, uint64_t key, size_t size)
{
    if (map->count * 2 >= map->capacity) {
        SatrunMap larger = {NULL, map->capacity ? map->capacity * 2 : 16, map->count};
        larger.slots = (SatrunSlot *)calloc(larger.capacity, sizeof *larger.slots);
        if (!larger.slots)
            return NULL;
        for (size_t i = 0; i < map->capacity; i++)
            if (map->slots[i].block)
                *satrun_map_slot(&larger, map->slots[i].key) = map->slots[i];
        free(map->slots);
        *map = larger;
    }
    SatrunSlot *slot = satrun_map_slot(map, key);
    slot->key = key;
    slot->block = calloc(1, size);
    map->count += slot->block != NULL;
    return slot->block;
}

static inline void satrun_map_clear(SatrunMap *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        free(map->slots[i].block);
    free(map->slots);
    map->slots = NULL;
    map->capacity = map->count = 0;
}

#endif
