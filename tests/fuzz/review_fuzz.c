/* The input is a run's review.json. What is read from it must read the same from the floor's log. */
#include "report/review_file.h"

#include <glib/gstdio.h>

static void assert_same(const ReviewEntry *one, const ReviewEntry *other)
{
    g_autofree char *text = review_entry_text(one);
    g_autofree char *other_text = review_entry_text(other);
    g_assert(g_str_equal(text, other_text) && !other->is_unlogged);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *folder = g_dir_make_tmp("satrun-fuzz-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, REVIEW_FILE, NULL);
    g_assert(g_file_set_contents_full(path, (const char *)data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) entries = review_read(folder, &error);
    g_assert(!entries != !error);

    /* With an empty log, the file alone can give no signature and no disposition. */
    g_autoptr(GPtrArray) logged = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) unvouched = review_read_against(folder, logged);
    for (guint i = 0; i < unvouched->len; i++) {
        const ReviewEntry *entry = &g_array_index(unvouched, ReviewEntry, i);
        g_assert(entry->kind == REVIEW_START || !review_holds(entry, entry->digest));
    }

    g_assert(g_remove(path) == 0 && g_rmdir(folder) == 0);
    for (guint i = 0; entries && i < entries->len; i++)
        g_ptr_array_add(logged, review_entry_text(&g_array_index(entries, ReviewEntry, i)));
    g_autoptr(GArray) from_log = review_read_against(folder, logged);
    g_assert(from_log->len == logged->len);
    for (guint i = 0; entries && i < entries->len; i++)
        assert_same(&g_array_index(entries, ReviewEntry, i), &g_array_index(from_log, ReviewEntry, i));
    return 0;
}
