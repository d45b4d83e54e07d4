/* Finds runs on the disk. */
#pragma once

#include "codec/basics.h"

/* Visits, in the order of their names, each run's folder from `folder` down, and each file that is outside those.
 * A folder that cannot be read is visited as a run. Leaves out links and hidden names. Either visitor may be NULL. */
void run_search(const char *folder, void (*visit_run)(void *context, const char *path),
                void (*visit_file)(void *context, const char *path), void *context);
