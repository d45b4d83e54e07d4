/* `satrun history`: the history of the runs in some folders, as a page and CSV files. */
#pragma once

#include "codec/basics.h"

/* `folders` ends with NULL. Returns the exit status. */
int history_write(char *const *folders, const char *out);
