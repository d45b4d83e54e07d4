/* Which of a satellite's links its commands and packets belong to. */
#pragma once

#include "campaign/campaign.h"

/* Whether a command or a packet with this alias and these ties can use the link. */
bool link_serves(const Link *link, const char *alias, LinkNames links, bool telemetry);
/* A link that serves them: `preferred` if that is one, otherwise the first. -1 if there is none. `preferred` may be -1.
 */
int satellite_link_for(const Satellite *satellite, const char *alias, LinkNames links, int preferred, bool telemetry);

/* The id of the command that has this data on the link, for an adapter that sends no id. */
bool satellite_identify(const Satellite *satellite, int link, Bytes data, uint32_t *id);

/* Whether its adapter makes a space packet of each command. */
bool link_has_space_packets(const Link *link);

/* Refuses what could go to the wrong link, or be taken from it. The adapters must have been verified. */
void link_ties_check(const Campaign *campaign);
