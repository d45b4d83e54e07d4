#include "input/folder.h"

#include "codec/language.h"

#include <errno.h>
#include <sys/stat.h>

bool folder_make(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 ||
           fail(error, "cannot make the folder %s: %s", path, translate_errno(errno));
}

bool folder_lacks(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;
    return lstat(path, &status) != 0 ||
           fail(error, "%s exists already, and is never overwritten: choose another folder", path);
}
