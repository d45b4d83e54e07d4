/* Keeps the list of the satellites in this station's campaigns, so that the front page has those without a run too. */
#pragma once

#include "floor/floor.h"

void roster_start(Floor *floor);
/* By its name alone. */
bool roster_is_campaign(const char *path);
