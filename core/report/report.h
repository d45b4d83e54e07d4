/* A run's reports, all made from its record. */
#pragma once

#include "record/reader.h"
#include "report/outcome.h"

#define REPORT_PAGE "report.html"

/* Writes the CSV files, junit.xml and report.html in `folder`, each whole or not at all. With a `satellite` id it
 * writes only that satellite's page, report-ID.html. `outcome` starts as zeros; if the record could be read it is
 * filled in, summary and all, even when a file could not be written. */
bool report_write(const char *folder, const char *satellite, Outcome *outcome, GError **error);
/* The same for a record that is open, into any folder. */
bool report_write_from(Record *record, const char *folder, const char *satellite, Outcome *outcome, GError **error);
/* Only the page, to any path. A `review` of ReviewEntry stands for the one in the run's folder; it may be NULL. */
bool report_write_page(Record *record, const GArray *review, const char *path, GError **error);
/* Whether the page in a run's folder is missing, or older than its record or its review. */
bool report_is_outdated(const char *folder);
/* `satellite` is an id, or NULL for the whole run's page. The caller frees it. */
char *report_page_path(const char *folder, const char *satellite);
