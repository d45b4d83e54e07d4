/* Where each unit stands after all its runs, which may have been copied in any order. */
#pragma once

#include "history/sql.h"

/* Writes the tables `standings` and `requirements` anew for the units of this run. */
void standings_sum_up(Sql *sql, const char *run);
/* The same for a procedure whose runs have got another name, which may have had runs before. */
void standings_rename(Sql *sql, const char *from, const char *to);

/* Ends an insert into `requirement_cases`, whose `part` is the procedure, a line break and the case. */
#define KEEP_NEWER_PART \
    "ON CONFLICT (serial, requirement, part) DO UPDATE SET severity = excluded.severity, " \
    "status = excluded.status, at = excluded.at, run = excluded.run, sequence = excluded.sequence " \
    "WHERE excluded.at >= requirement_cases.at"
