/* A run's reports, all made from its record. */
#pragma once

#include "report/outcome.h"

#define REPORT_PAGE "report.html"

/* Writes results.csv, junit.xml and report.html in `folder`, each whole or not at all. With a `satellite` id it writes
 * only that satellite's page, report-ID.html. `outcome` starts as zeros; if the record could be read it is filled in,
 * summary and all, even when a file could not be written. */
bool report_write(const char *folder, const char *satellite, Outcome *outcome, GError **error);
