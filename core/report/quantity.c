#include "report/quantity.h"

#include <math.h>

typedef struct {
    double value;
    int rises;
} Latest;

static void quantity_free(void *pointer)
{
    Quantity *quantity = pointer;
    g_hash_table_unref(quantity->latest);
    g_free(quantity->name);
    g_free(quantity->unit);
    g_free(quantity);
}

Quantities *quantities_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, quantity_free);
}

/* A current that rises from step to step is neither. */
static bool may_be_clock_or_count(const char *unit, double value)
{
    static const char *const UNITS[] = {"ns", "us", "µs",    "ms",    "s",      "sec",   "seconds", "min",
                                        "h",  "d",  "ticks", "count", "counts", "bytes", NULL};
    return *unit ? g_strv_contains(UNITS, unit) : value == rint(value);
}

const Quantity *quantities_take(Quantities *quantities, int satellite, const char *name, const char *unit, double value,
                                bool capped)
{
    if (!name || !isfinite(value))
        return NULL;
    Quantity *quantity = g_hash_table_lookup(quantities, name);
    if (!quantity) {
        quantity = g_new(Quantity, 1);
        *quantity = (Quantity){g_strdup(name), g_strdup(unit ? unit : ""),
                               .latest = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
        g_hash_table_insert(quantities, quantity->name, quantity);
    }
    Latest *latest = g_hash_table_lookup(quantity->latest, GINT_TO_POINTER(satellite));
    if (!latest)
        g_hash_table_insert(quantity->latest, GINT_TO_POINTER(satellite),
                            latest = g_memdup2(&(Latest){value, 0}, sizeof *latest));
    quantity->bounded |= capped || value < latest->value || !may_be_clock_or_count(quantity->unit, value);
    latest->rises += value > latest->value;
    latest->value = value;
    quantity->free_running = !quantity->bounded && (quantity->free_running || latest->rises >= 2);
    return quantity;
}
