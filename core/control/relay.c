#include "control/relay.h"

#include "codec/language.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_NAME "relay.lock"

int relay_claim(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, LOCK_NAME, NULL);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
    if (fd >= 0 && fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        return fd;
    if (fd < 0) {
        fail(error, "cannot open %s: %s", path, translate_errno(errno));
        return -1;
    }
    close(fd);
    fail(error, "another service already serves %s", folder);
    return -1;
}

/* Moves `folder` up to the next one with a lock file, and opens that; -1 at the top. Only the file of the folder's
 * owner, or of the run's user, counts: in a shared folder such as /tmp, anybody can make one. */
static int open_next_lock(char *folder, struct stat *file)
{
    while (folder && *folder) {
        g_autofree char *path = g_build_filename(folder, LOCK_NAME, NULL);
        struct stat place;
        int fd = stat(folder, &place) == 0 ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
        *strrchr(folder, '/') = '\0';
        if (fd >= 0 && fstat(fd, file) == 0 && (file->st_uid == place.st_uid || file->st_uid == geteuid()))
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

bool relay_is_peer(const char *folder, const struct ucred *peer)
{
    g_autofree char *place = realpath(folder, NULL);
    struct stat file;
    for (int fd; (fd = open_next_lock(place, &file)) >= 0;) {
        struct flock lock = {.l_type = F_RDLCK};
        bool held = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type == F_WRLCK;
        close(fd);
        if (held && peer->pid > 0 && lock.l_pid == peer->pid && (peer->uid == file.st_uid || peer->uid == 0))
            return true;
    }
    return false;
}

gid_t relay_group(const char *folder)
{
    g_autofree char *place = realpath(folder, NULL);
    struct stat file;
    int fd = open_next_lock(place, &file);
    if (fd < 0)
        return (gid_t)-1;
    close(fd);
    return file.st_uid == geteuid() ? (gid_t)-1 : file.st_gid;
}
