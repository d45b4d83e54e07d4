/* How a subcommand ends. */
#pragma once

#include "codec/language.h"

enum { EXIT_CLEAN = 0, EXIT_FAILED = 1, EXIT_REFUSED = 2 };

/* Prints "satrun: message" on standard error and returns `status`. */
int print_error(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);
