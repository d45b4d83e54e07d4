/* The reports that programs read. */
#pragma once

#include "report/digest.h"

/* Writes results.csv and junit.xml, in one reading of the results. */
bool tables_write(Digest *digest, const char *folder, GError **error);
