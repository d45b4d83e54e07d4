#include "support/own_network.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static bool enter(void)
{
    if (unshare(CLONE_NEWNET) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
        return false;
    int control = socket(AF_INET, SOCK_DGRAM, 0);
    bool up = ioctl(control, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) == 0;
    close(control);
    return up;
}

/* A child tries first, since some machines give the namespace but no rights in it, and there is no way back. */
bool own_network_enter(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(!enter());
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0 && enter();
}
