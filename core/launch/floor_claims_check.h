/* Finds the names in a campaign's `floor` list that would claim nothing by mistake. */
#pragma once

#include "procedure/program.h"

/* A name that this procedure does not use may be another one's lock. It is a fault only if it is nearly the name of a
 * lock or a piece of equipment that the list lacks. */
void floor_claims_check(Input *input, const Campaign *campaign, const Program *program);
