#include "plugin/paths.h"

char *paths_prefix(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *program = g_file_read_link("/proc/self/exe", &error);
    if (!program)
        g_error("cannot find the program's own files: %s", error->message);
    return g_canonicalize_filename("../..", program);
}

char *paths_data(const char *name)
{
    g_autofree char *prefix = paths_prefix();
    g_autofree char *folder = g_canonicalize_filename(SATRUN_DATA_DIR, prefix);
    return g_build_filename(folder, name, NULL);
}

char **paths_plugin_folders(void)
{
    const char *extra = g_getenv("SATRUN_PLUGIN_PATH");
    g_auto(GStrv) listed = g_strsplit(extra ? extra : "", ":", -1);
    g_autofree char *prefix = paths_prefix();
    GPtrArray *folders = g_ptr_array_new();
    /* An empty or relative entry would run code from whichever folder the user happens to be in. */
    for (char **folder = listed; *folder; folder++)
        if (g_path_is_absolute(*folder))
            g_ptr_array_add(folders, g_strdup(*folder));
    g_ptr_array_add(folders, g_canonicalize_filename(SATRUN_PLUGIN_DIR, prefix));
    g_ptr_array_add(folders, NULL);
    return (char **)g_ptr_array_free(folders, FALSE);
}
