/* Brings a record of format 1 to the present format. */
#pragma once

#include "record/database.h"

/* Changes the database within its caller's transaction. Sentences stay as they are, as CAUSE_STATED. */
bool format_1_migrate(sqlite3 *database, GError **error);
