#include "input/exit_status.h"

#include <stdio.h>

int print_error(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(translate(format), arguments);
    va_end(arguments);
    fprintf(stderr, "satrun: %s\n", message);
    return status;
}
