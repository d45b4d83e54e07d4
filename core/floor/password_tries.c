#include "floor/password_tries.h"

#include "floor/floor.h"

#define SPAN (300 * NANOS_PER_SECOND)

enum { MOST_COUNTS = 100000 };

typedef struct {
    int count;
    Nanos since;
} Tries;

static gboolean is_old(G_GNUC_UNUSED void *key, void *tries, G_GNUC_UNUSED void *unused)
{
    return floor_clock() - ((Tries *)tries)->since > SPAN;
}

/* The narrowest limit is for one account from one address, so that a neighbour cannot easily lock its owner out. */
static bool add_tries(const char *account, const char *address, int change)
{
    const struct {
        const char *account, *address;
        int most;
    } limits[] = {{account, address, 5}, {"*", address, 50}, {account, "*", 50}};
    static GMutex lock;
    static GHashTable *counts;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    if (!counts)
        counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_foreach_remove(counts, is_old, NULL);
    char keys[G_N_ELEMENTS(limits)][256];
    bool allowed = g_hash_table_size(counts) < MOST_COUNTS;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        g_snprintf(keys[i], sizeof keys[i], "%zu %s %s", i, limits[i].address, limits[i].account);
        const Tries *tries = g_hash_table_lookup(counts, keys[i]);
        allowed &= !tries || tries->count + change <= limits[i].most;
    }
    for (size_t i = 0; allowed && i < G_N_ELEMENTS(limits); i++) {
        Tries *tries = g_hash_table_lookup(counts, keys[i]);
        if (!tries)
            g_hash_table_insert(counts, g_strdup(keys[i]),
                                tries = g_memdup2(&(Tries){.since = floor_clock()}, sizeof *tries));
        tries->count = MAX(tries->count + change, 0);
    }
    return allowed;
}

bool password_tries_count(const char *account, const char *address)
{
    return add_tries(account, address, 1);
}

void password_tries_forgive(const char *account, const char *address)
{
    add_tries(account, address, -1);
}
