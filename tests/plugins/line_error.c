/* For LD_PRELOAD: each serial port reports one parity error for each byte in the file $LINE_ERRORS. */
#include <linux/serial.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((visibility("default"))) int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    const char *path = getenv("LINE_ERRORS");
    struct stat status;
    if (request != TIOCGICOUNT || !path || stat(path, &status) != 0)
        return (int)syscall(SYS_ioctl, descriptor, request, argument);
    *(struct serial_icounter_struct *)argument = (struct serial_icounter_struct){.parity = (int)status.st_size};
    return 0;
}
