/* Which runs are of one procedure: those with the same file name that are linked, in any number of steps, by the same
 * path or the same version. So the order of the copies does not matter. A procedure's name is its file's, with as many
 * folders as tell it from the others. */
#pragma once

#include "history/sql.h"

/* Call it in a transaction that has the turn `copies`: it may join and rename procedures in all tables. `path` starts
 * with / or ./ and is canonical. The caller frees the name. */
char *procedure_names_enter(Sql *sql, const char *path, const char *version);
