/* A file that a thread of its own writes, so that a disk that does not answer holds up nothing else. */
#pragma once

#include "codec/basics.h"

#include <stdio.h>

typedef struct BackgroundFile BackgroundFile;

/* Never replaces a file. Closing `*stream` writes the rest, and frees the result. NULL with errno set on failure. */
BackgroundFile *background_file_create(const char *path, FILE **stream);
/* Waits until the kernel has all that the stream was flushed of, but not beyond `longest`, and not at all while an
 * earlier wait is still overdue. Returns the errno of the first failure, or 0. */
int background_file_wait(BackgroundFile *file, Nanos longest);
