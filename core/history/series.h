/* The table `series`: each measurement of a procedure, summed up over all its values. */
#pragma once

#include "history/sql.h"

/* Adds a run's list of UnitFindings. */
void series_sum_up(Sql *sql, const char *procedure, const char *run, Nanos started, const GArray *units);
/* After the run's measurements were deleted. */
void series_forget_run(Sql *sql, const char *run);
/* Adds those of one procedure to another's. */
void series_rename(Sql *sql, const char *from, const char *to);
