/* The kernel's own termios2 is used, as the C library's termios knows only a list of speeds. */
#include "link/serial_port.h"

#include <asm/termbits.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <linux/serial.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { XON = 0x11, XOFF = 0x13, BAUD_TOLERANCE_PERCENT = 2 };

static const char IN_USE[] = N_("another program is using the port");

/* Programs such as stty can show only a speed that has a code. */
static tcflag_t speed_code(int baud)
{
    static const struct {
        int baud;
        tcflag_t code;
    } CODES[] = {{1200, B1200},     {2400, B2400},     {4800, B4800},    {9600, B9600},
                 {19200, B19200},   {38400, B38400},   {57600, B57600},  {115200, B115200},
                 {230400, B230400}, {460800, B460800}, {921600, B921600}};
    for (size_t i = 0; i < G_N_ELEMENTS(CODES); i++)
        if (CODES[i].baud == baud)
            return CODES[i].code;
    return BOTHER;
}

/* Without HUPCL, so that closing the port does not drop DTR, which restarts some devices. */
static struct termios2 raw_settings(const SerialLine *line)
{
    return (struct termios2){
        .c_iflag = IGNBRK | IGNPAR | INPCK | (line->flow == SERIAL_FLOW_XONXOFF ? IXON | IXOFF : 0),
        .c_cflag = CS8 | CREAD | CLOCAL | speed_code(line->baud) | (line->parity != SERIAL_PARITY_NONE ? PARENB : 0) |
                   (line->parity == SERIAL_PARITY_ODD ? PARODD : 0) | (line->stop_bits == 2 ? CSTOPB : 0) |
                   (line->flow == SERIAL_FLOW_RTSCTS ? CRTSCTS : 0),
        .c_cc = {[VMIN] = 1, [VSTART] = XON, [VSTOP] = XOFF},
        .c_ispeed = line->baud,
        .c_ospeed = line->baud};
}

static bool is_pseudo_terminal(int port)
{
    struct stat status;
    return fstat(port, &status) == 0 && major(status.st_rdev) == UNIX98_PTY_SLAVE_MAJOR;
}

/* NULL, or why the port cannot be used. */
static const char *set_up(int port, const SerialLine *line)
{
    if (!isatty(port))
        return _("this is not a serial port");
    if (flock(port, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? _(IN_USE) : translate_errno(errno);
    /* A pseudo-terminal has no parity. It would also keep TIOCEXCL after a crash, and so lock out the cleanup. */
    bool pseudo = is_pseudo_terminal(port);
    struct termios2 wanted = raw_settings(line), taken;
    if ((!pseudo && ioctl(port, TIOCEXCL) != 0) || ioctl(port, TCFLSH, TCOFLUSH) != 0 ||
        ioctl(port, TCSETS2, &wanted) != 0 || ioctl(port, TCGETS2, &taken) != 0 || ioctl(port, TCFLSH, TCIFLUSH) != 0)
        return translate_errno(errno);
    /* A driver changes what it cannot do, and reports success. */
    if (labs((long)taken.c_ospeed - line->baud) > line->baud / 100 * BAUD_TOLERANCE_PERCENT)
        return _("the port cannot run at this baud");
    if ((taken.c_cflag ^ wanted.c_cflag) & (CSIZE | CSTOPB | CRTSCTS | (pseudo ? 0 : PARENB | PARODD)))
        return _("the port cannot use this parity, stop_bits or flow");
    return NULL;
}

int serial_port_open(const Endpoint *endpoint, const char **why)
{
    int port = open(endpoint->host, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (port < 0) {
        *why = errno == EBUSY ? _(IN_USE) : translate_errno(errno);
        return -1;
    }
    *why = set_up(port, &endpoint->line);
    if (!*why)
        return port;
    close(port);
    return -1;
}

void serial_port_drop_output(int port)
{
    ioctl(port, TCFLSH, TCOFLUSH);
}

uint32_t serial_port_losses(int port)
{
    struct serial_icounter_struct counts = {0};
    ioctl(port, TIOCGICOUNT, &counts);
    return (uint32_t)counts.parity + counts.frame + counts.overrun + counts.buf_overrun;
}

bool serial_port_is_pseudo(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && major(status.st_rdev) == UNIX98_PTY_SLAVE_MAJOR;
}

int serial_port_simulate(const Endpoint *endpoint, int *user_end, GError **error)
{
    g_autofree char *old = g_file_read_link(endpoint->host, NULL);
    if (old && g_str_has_prefix(old, "/proc/"))
        unlink(endpoint->host);
    int port = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    *user_end = port < 0 || unlockpt(port) != 0 ? -1 : ioctl(port, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    g_autofree char *target = g_strdup_printf("/proc/%d/fd/%d", getpid(), *user_end);
    struct termios2 raw = raw_settings(&endpoint->line);
    if (*user_end >= 0 && ioctl(*user_end, TCSETS2, &raw) == 0 && symlink(target, endpoint->host) == 0)
        return port;
    fail(error, "%s: cannot make a pseudo-terminal there: %s", endpoint->text, translate_errno(errno));
    if (*user_end >= 0)
        close(*user_end);
    if (port >= 0)
        close(port);
    return *user_end = -1;
}
