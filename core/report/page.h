/* report.html: one file that needs no script and no network. */
#pragma once

#include "report/concerns.h"

/* Whether the page is sure to have this result. A long page only counts most of its clean ones. */
bool page_always_shows(const RunSummary *summary, const AttemptSummary *attempt);
bool page_write(RunSummary *summary, const Outliers *outliers, const Concerns *concerns, const char *path,
                GError **error);
