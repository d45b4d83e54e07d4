/* report.html: one file that needs no script and no network. */
#pragma once

#include "report/concerns.h"

bool page_write(RunSummary *summary, const Outliers *outliers, const Concerns *concerns, const char *path,
                GError **error);
