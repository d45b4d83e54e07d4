/* Proposed criteria in a run's reports. */
#pragma once

#include "report/proposals_read.h"

/* Writes proposals.csv if anything is proposed. `proposals` may be NULL. */
bool proposals_write(const Proposals *proposals, const RunFacts *facts, const char *folder, GError **error);
