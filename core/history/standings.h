/* Where each unit stands after all its runs, which may have been copied in any order. */
#pragma once

#include "history/sql.h"

/* Writes the tables `standings` and `requirements` anew for the units of this run. */
void standings_sum_up(Sql *sql, const char *run);
