#include "codec/basics.h"

#include "codec/language.h"

bool fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(SATRUN_ERROR, 0, translate(format), arguments));
    va_end(arguments);
    return false;
}
