/* For LD_PRELOAD: the wall clock, and the kernel's receive times with it, as if someone had set it. The file that
 * CLOCK_STEP_FILE names holds two 64-bit numbers, and may change at any time: when, in nanoseconds of the true wall
 * clock, and by how many seconds. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static const volatile struct {
    int64_t at, seconds;
} * step;

__attribute__((constructor)) static void map_step(void)
{
    const char *path = getenv("CLOCK_STEP_FILE");
    int file = path ? open(path, O_RDONLY) : -1;
    if (file < 0)
        abort();
    step = mmap(NULL, sizeof *step, PROT_READ, MAP_SHARED, file, 0);
    close(file);
}

static void shift(struct timespec *time)
{
    if (step && time->tv_sec * 1000000000 + time->tv_nsec >= step->at)
        time->tv_sec += step->seconds;
}

static void shift_stamp(struct msghdr *message)
{
    for (struct cmsghdr *item = CMSG_FIRSTHDR(message); item; item = CMSG_NXTHDR(message, item))
        if (item->cmsg_level == SOL_SOCKET && item->cmsg_type == SCM_TIMESTAMPNS) {
            struct timespec time;
            memcpy(&time, CMSG_DATA(item), sizeof time);
            shift(&time);
            memcpy(CMSG_DATA(item), &time, sizeof time);
        }
}

#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the library's names are reserved ones */

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int status = (int)syscall(SYS_clock_gettime, clock, time);
    if (status == 0 && clock == CLOCK_REALTIME)
        shift(time);
    return status;
}

int gettimeofday(struct timeval *restrict time, __attribute__((unused)) void *restrict zone)
{
    struct timespec now;
    int status = clock_gettime(CLOCK_REALTIME, &now);
    TIMESPEC_TO_TIMEVAL(time, &now);
    return status;
}

ssize_t recvmsg(int socket, struct msghdr *message, int flags)
{
    ssize_t size = syscall(SYS_recvmsg, socket, message, flags);
    if (size >= 0)
        shift_stamp(message);
    return size;
}

int recvmmsg(int socket, struct mmsghdr *messages, unsigned room, int flags, struct timespec *timeout)
{
    int count = (int)syscall(SYS_recvmmsg, socket, messages, room, flags, timeout);
    for (int i = 0; i < count; i++)
        shift_stamp(&messages[i].msg_hdr);
    return count;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#pragma GCC visibility pop
