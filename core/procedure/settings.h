/* The values that come from outside a procedure: --set, and each satellite's id, serial and `vars`. They live as long
 * as the Input. */
#pragma once

#include "procedure/program.h"

typedef struct Settings Settings;

const Settings *settings_load(Input *input, const Campaign *campaign, const Program *program);
/* Each gives no value if there is none. `slot` is one of the program's own variables. */
Datum settings_given(const Settings *settings, const char *name);
Datum settings_own(const Settings *settings, size_t satellite, int slot);
