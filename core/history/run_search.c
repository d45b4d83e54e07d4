#include "history/run_search.h"

#include "record/facts.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static mode_t type_of(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

/* A file system's own folder at its top is closed to all but root. */
static bool may_hide_runs(const char *folder)
{
    return access(folder, R_OK | X_OK) != 0 && errno != ENOENT && !g_str_has_suffix(folder, "/lost+found");
}

void run_search(const char *folder, void (*visit_run)(void *context, const char *path),
                void (*visit_file)(void *context, const char *path), void *context)
{
    g_autofree char *record = g_build_filename(folder, RECORD_FILE, NULL);
    if (type_of(record) == S_IFREG || may_hide_runs(folder)) {
        if (visit_run)
            visit_run(context, folder);
        return;
    }
    struct dirent **entries = NULL;
    for (int i = 0, count = scandir(folder, &entries, NULL, alphasort); i < count; free(entries[i++])) {
        if (entries[i]->d_name[0] == '.')
            continue;
        g_autofree char *path = g_build_filename(folder, entries[i]->d_name, NULL);
        mode_t type = entries[i]->d_type == DT_UNKNOWN ? type_of(path) : (mode_t)DTTOIF(entries[i]->d_type);
        if (type == S_IFDIR)
            run_search(path, visit_run, visit_file, context);
        else if (type == S_IFREG && visit_file)
            visit_file(context, path);
    }
    free(entries);
}
