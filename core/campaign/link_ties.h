/* Which of a satellite's links its commands and packets belong to. */
#pragma once

#include "campaign/campaign.h"

/* A link among `links` with a telemetry address, or with a command address: `preferred` if that is one, otherwise the
 * first. -1 if there is none. `preferred` may be -1. */
int satellite_link_for(const Satellite *satellite, LinkNames links, int preferred, bool telemetry);

/* Refuses what could go to the wrong link, or be taken from it. The adapters must have been verified. */
void link_ties_check(const Campaign *campaign);
