#include "dictionary/names.h"

/* Most names are unique, and cost one entry in `first`. */
struct Names {
    const Names *base;
    GHashTable *packets; /* name to index */
    GHashTable *first;   /* name to the packed Slot that had it first */
    GHashTable *others;  /* name to a table from packet to parameter */
};

G_STATIC_ASSERT(sizeof(void *) >= sizeof(Slot));

static void *pack(Slot slot)
{
    return GSIZE_TO_POINTER((size_t)slot.packet << 32 | slot.parameter);
}

static Slot unpack(const void *packed)
{
    return (Slot){GPOINTER_TO_SIZE(packed) >> 32, (uint32_t)GPOINTER_TO_SIZE(packed)};
}

static void names_free(void *object)
{
    Names *names = object;
    g_hash_table_unref(names->packets);
    g_hash_table_unref(names->first);
    g_hash_table_unref(names->others);
    g_free(names);
}

Names *names_new(Input *input, const Names *base)
{
    Names *names = g_new(Names, 1);
    *names = (Names){base, g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(g_str_hash, g_str_equal),
                     g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref)};
    return input_own(input, names, names_free);
}

const Names *names_simplest(const Names *names)
{
    return names->base && !g_hash_table_size(names->first) ? names->base : names;
}

static bool find_index(GHashTable *table, const void *key, uint32_t *index)
{
    void *found;
    if (!table || !g_hash_table_lookup_extended(table, key, NULL, &found))
        return false;
    *index = GPOINTER_TO_UINT(found);
    return true;
}

void names_add_packet(Names *names, const char *name, uint32_t index)
{
    g_hash_table_insert(names->packets, (char *)name, GUINT_TO_POINTER(index));
}

bool names_find_packet(const Names *names, const char *name, uint32_t *index)
{
    return names && (names_find_packet(names->base, name, index) || find_index(names->packets, name, index));
}

bool names_find_in_packet(const Names *names, const char *name, uint32_t packet, uint32_t *parameter)
{
    for (void *first; names; names = names->base) {
        if (!g_hash_table_lookup_extended(names->first, name, NULL, &first))
            continue;
        if (unpack(first).packet == packet) {
            *parameter = unpack(first).parameter;
            return true;
        }
        if (find_index(g_hash_table_lookup(names->others, name), GUINT_TO_POINTER(packet), parameter))
            return true;
    }
    return false;
}

bool names_add_parameter(Names *names, const char *name, Slot *slot)
{
    bool taken = g_hash_table_contains(names->first, name);
    if (names_find_in_packet(taken ? names : names->base, name, slot->packet, &slot->parameter))
        return false;
    if (!taken)
        return g_hash_table_insert(names->first, (char *)name, pack(*slot));
    GHashTable *others = g_hash_table_lookup(names->others, name);
    if (!others)
        g_hash_table_insert(names->others, (char *)name, others = g_hash_table_new(NULL, NULL));
    return g_hash_table_insert(others, GUINT_TO_POINTER(slot->packet), GUINT_TO_POINTER(slot->parameter));
}

size_t names_find_parameter(const Names *names, const char *name, Slot *slot)
{
    size_t count = 0;
    for (void *first; names; names = names->base)
        if (g_hash_table_lookup_extended(names->first, name, NULL, &first)) {
            GHashTable *others = g_hash_table_lookup(names->others, name);
            count += 1 + (others ? g_hash_table_size(others) : 0);
            *slot = unpack(first);
        }
    return count;
}
