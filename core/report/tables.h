/* The reports that programs read. */
#pragma once

#include "report/run_summary.h"

/* Writes results.csv and junit.xml, in one reading of the results. */
bool tables_write(RunSummary *summary, const char *folder, GError **error);
