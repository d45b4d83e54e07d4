/* Answers the runs that ask for claims (launch/floor_claims.h), one at a time, in a thread. A claim ends when its run
 * gives it up or has finished with nothing owed, or when a lead releases it. Time alone never ends one. */
#pragma once

#include "floor/floor.h"

bool claim_service_start(Floor *floor, GError **error);
