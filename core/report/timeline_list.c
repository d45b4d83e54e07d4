#include "report/timeline_list.h"

#include <string.h>

static guint hash_key(gconstpointer pointer)
{
    const TimelineKey *key = pointer;
    return g_str_hash(key->name) * 1021 + key->satellite;
}

static int compare_keys(gconstpointer left, gconstpointer right)
{
    const TimelineKey *a = *(const TimelineKey *const *)left, *b = *(const TimelineKey *const *)right;
    int order = strcmp(a->name, b->name);
    return order ? order : a->satellite - b->satellite;
}

static gboolean equal_keys(gconstpointer left, gconstpointer right)
{
    return compare_keys(&left, &right) == 0;
}

TimelineList timeline_list_new(GDestroyNotify destroy)
{
    return (TimelineList){g_ptr_array_new_with_free_func(destroy), g_hash_table_new(hash_key, equal_keys),
                          g_string_chunk_new(1 << 12)};
}

void timeline_list_clear(TimelineList *list)
{
    g_ptr_array_unref(list->all);
    g_hash_table_unref(list->by_key);
    g_string_chunk_free(list->texts);
}

const char *timeline_keep(TimelineList *list, const char *text)
{
    return g_string_chunk_insert_const(list->texts, text ? text : "");
}

void *timeline_entry(TimelineList *list, int satellite, const char *name, size_t size)
{
    TimelineKey *entry = g_hash_table_lookup(list->by_key, &(TimelineKey){satellite, name ? name : ""});
    if (!entry) {
        entry = g_malloc0(size);
        *entry = (TimelineKey){satellite, timeline_keep(list, name)};
        g_ptr_array_add(list->all, entry);
        g_hash_table_add(list->by_key, entry);
    }
    return entry;
}

void timeline_sort(TimelineList *list)
{
    g_ptr_array_sort(list->all, compare_keys);
}

size_t timeline_same_name(const TimelineList *list, size_t first)
{
    const TimelineKey *const *keys = (const TimelineKey *const *)list->all->pdata;
    size_t end = first;
    while (end < list->all->len && keys[end]->name == keys[first]->name)
        end++;
    return end - first;
}
