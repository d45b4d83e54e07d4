#include "report/step_order.h"

#include <string.h>

static int compare_rows(gconstpointer left, gconstpointer right, G_GNUC_UNUSED void *unused)
{
    int64_t a = ((const StepSummary *)left)->row, b = ((const StepSummary *)right)->row;
    return (a > b) - (a < b);
}

static void sort_file(G_GNUC_UNUSED void *name, void *steps, G_GNUC_UNUSED void *unused)
{
    g_queue_sort(steps, compare_rows, NULL);
}

void step_order_sort(GPtrArray *steps)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    g_autofree GQueue **file_at = g_new(GQueue *, steps->len);
    for (guint i = 0; i < steps->len; i++) {
        StepSummary *step = steps->pdata[i];
        const char *colon = strrchr(step->place, ':');
        g_autofree char *name = g_strndup(step->place, colon ? colon - step->place : 0);
        if (!g_hash_table_contains(files, name))
            g_hash_table_insert(files, g_strdup(name), g_queue_new());
        file_at[i] = g_hash_table_lookup(files, name);
        g_queue_push_tail(file_at[i], step);
    }
    g_hash_table_foreach(files, sort_file, NULL);
    for (guint i = 0; i < steps->len; i++)
        steps->pdata[i] = g_queue_pop_head(file_at[i]);
}
