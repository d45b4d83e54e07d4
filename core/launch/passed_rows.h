/* Whether a run can go on with files that have changed. A position counts rows, rounds and bytes, so after a change to
 * what lies behind it, the run would send a command twice, or join two files into one upload. */
#pragma once

#include "launch/load.h"

/* For a resume that is loaded, and whose positions fit. The error names the place. */
bool passed_rows_are_unchanged(const Launch *launch, Record *record, GError **error);
