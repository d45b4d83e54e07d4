#include "capture/parts.h"

#include <stdio.h>
#include <string.h>

#define CAPTURE_END ".pcap"
#define PART_END ".pcap.zst"

char *capture_stem(const char *id)
{
    g_autofree char *escaped = g_uri_escape_string(id, " ", TRUE);
    GString *stem = g_string_new(escaped);
    g_string_replace(stem, ".", "%2E", 0);
    return g_string_free(stem, FALSE);
}

char *capture_owner(const char *name)
{
    const char *end = g_str_has_suffix(name, PART_END)      ? strrchr(name, '-')
                      : g_str_has_suffix(name, CAPTURE_END) ? strchr(name, '.')
                                                            : NULL;
    return end ? g_uri_unescape_segment(name, MIN(end, strchr(name, '.')), NULL) : NULL;
}

char *capture_name(const char *stem, uint32_t number)
{
    return number > 1 ? g_strdup_printf("%s.%u" CAPTURE_END, stem, number) : g_strconcat(stem, CAPTURE_END, NULL);
}

uint32_t capture_number(const char *name)
{
    const char *point = name ? strchr(name, '.') : NULL;
    return point ? MAX(g_ascii_strtoull(point + 1, NULL, 10), 1) : 1;
}

bool capture_part_path(char *path, size_t size, const char *folder, const char *stem, uint32_t number, uint32_t part)
{
    int length = number > 1 ? snprintf(path, size, "%s/%s.%u-%06u" PART_END, folder, stem, number, part)
                            : snprintf(path, size, "%s/%s-%06u" PART_END, folder, stem, part);
    return (size_t)length < size;
}

static void part_clear(void *part)
{
    g_free(((CapturePart *)part)->path);
}

static int compare_parts(gconstpointer left, gconstpointer right)
{
    uint32_t a = ((const CapturePart *)left)->number, b = ((const CapturePart *)right)->number;
    return (a > b) - (a < b);
}

static void sort_parts(G_GNUC_UNUSED void *name, void *parts, G_GNUC_UNUSED void *unused)
{
    g_array_sort(parts, compare_parts);
}

GHashTable *capture_parts_list(const char *folder)
{
    GHashTable *captures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
    for (const char *file; directory && (file = g_dir_read_name(directory));) {
        const char *dash = strrchr(file, '-');
        char *end = NULL;
        uint64_t number = dash && g_ascii_isdigit(dash[1]) ? g_ascii_strtoull(dash + 1, &end, 10) : 0;
        if (!number || number > UINT32_MAX || !g_str_equal(end, PART_END))
            continue;
        g_autofree char *name = g_strdup_printf("%.*s" CAPTURE_END, (int)(dash - file), file);
        GArray *parts = g_hash_table_lookup(captures, name);
        if (!parts) {
            parts = g_array_new(FALSE, FALSE, sizeof(CapturePart));
            g_array_set_clear_func(parts, part_clear);
            g_hash_table_insert(captures, g_steal_pointer(&name), parts);
        }
        CapturePart part = {g_strconcat(folder, "/", file, NULL), number};
        g_array_append_val(parts, part);
    }
    g_hash_table_foreach(captures, sort_parts, NULL);
    return captures;
}
