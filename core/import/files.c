/* Finds a dictionary's files, and has them read. */
#include "import/model.h"

#include <string.h>

enum { MOST_FOLDER_DEPTH = 8, NO_SUBFOLDERS = MOST_FOLDER_DEPTH + 1 };

/* With `home`, takes only the files below subfolders of that name. */
static void gather(Input *input, const ImportFormat *format, const char *folder, const char *home, int depth,
                   GPtrArray *paths)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, &error);
    if (!entries)
        input_fault(input, NOWHERE, "%s", error->message);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (name[0] == '.')
            continue;
        if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (!home && format->wants(path))
                g_ptr_array_add(paths, (char *)input_keep(input, path));
        } else if (depth < MOST_FOLDER_DEPTH) {
            gather(input, format, path, g_strcmp0(name, home) == 0 ? NULL : home, depth + 1, paths);
        } else if (depth == MOST_FOLDER_DEPTH && !home) {
            input_fault(input, (Place){input_keep(input, path), 0}, "folders nest more than %d deep",
                        MOST_FOLDER_DEPTH);
        }
    }
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *import_find_files(Input *input, const ImportFormat *format, const char *path)
{
    GPtrArray *paths = g_ptr_array_new();
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        if (input_read(input, NOWHERE, path))
            g_ptr_array_add(paths, (char *)input_keep(input, path));
        return paths;
    }
    if (format->home)
        gather(input, format, path, format->home, 0, paths);
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *name = g_path_get_basename(whole);
    if (!paths->len)
        gather(input, format, path, NULL, g_strcmp0(name, format->home) == 0 ? 0 : NO_SUBFOLDERS, paths);
    if (!paths->len)
        input_fault(input, (Place){input_keep(input, path), 0}, "%s", _(format->when_missing));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

void import_read(Import *import, const ImportFormat *format, const GPtrArray *paths)
{
    format->read(import, paths);
    if (import->packets->len || import->commands->len || import->lost_commands || input_fault_count(import->input))
        return;
    for (guint i = 0; i < import->losses->len; i++) {
        const Loss *loss = &g_array_index(import->losses, Loss, i);
        input_warning(import->input, loss->place, "%s", loss->text);
    }
    input_fault(import->input, (Place){paths->pdata[0], 0}, "there is no packet or command to import");
}
