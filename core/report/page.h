/* report.html: one file that needs no script and no network. */
#pragma once

#include "report/attention.h"

bool page_write(Digest *digest, const GArray *oddities, const Attention *attention, const char *path, GError **error);
